"""The summary by speaker."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from fluentia.core.version import __version__
from fluentia.data.recording import Corpus
from fluentia.data.results import Columns, Record
from fluentia.errors import UsageError
from fluentia.features.measures import MEASURES

SPEAKER_COLUMNS: Columns = {
    "speaker": str,
    **dict.fromkeys(("recordings", "scored", "unscorable", "errors"), int),
    **dict.fromkeys(("score", "score_sd", "score_min", "score_max", *MEASURES), float),
    "version": str,
    "pronunciation": float,
}


@dataclass
class _Tally:
    statuses: Counter[str] = field(default_factory=Counter)
    scores: list[float] = field(default_factory=list)
    pronunciations: list[float] = field(default_factory=list)
    feature_sums: Counter[str] = field(default_factory=Counter)
    feature_counts: Counter[str] = field(default_factory=Counter)  # some are not always measured


def speakers_of(corpus: Corpus) -> list[str | None]:
    """Each recording's speaker or, where the corpus names none, its subfolder."""
    speakers = [recording.speaker for recording in corpus.recordings]
    if not any(speakers):
        speakers = [recording.columns.get("folder") or None for recording in corpus.recordings]
    if not any(speakers):
        raise UsageError(
            f"{corpus.source} names no speakers to summarise by. Give a manifest with a `speaker` column, "
            "a Kaldi directory with utt2spk, or a folder with a subfolder for each speaker"
        )
    return speakers


def summarise(speakers: Iterable[str | None], assessments: Iterable[Record]) -> Iterator[Record]:
    """A row a speaker, in order of first appearance. Means are over the scored recordings."""
    tallies: defaultdict[str | None, _Tally] = defaultdict(_Tally)
    for speaker, assessment in zip(speakers, assessments, strict=True):
        tally = tallies[speaker]
        tally.statuses[assessment["status"]] += 1
        if assessment["status"] == "scored":
            tally.scores.append(assessment["score"])
            if pronunciation := assessment.get("pronunciation"):
                tally.pronunciations.append(pronunciation["score"])
            tally.feature_sums.update(assessment["features"])
            tally.feature_counts.update(list(assessment["features"]))
    for speaker, tally in tallies.items():
        scores = tally.scores
        yield {
            "speaker": speaker,
            "recordings": tally.statuses.total(),
            "scored": len(scores),
            "unscorable": tally.statuses["unscorable"],
            "errors": tally.statuses["error"],
            "score": round(statistics.fmean(scores), 2) if scores else None,
            "score_sd": round(statistics.stdev(scores), 2) if scores[1:] else None,
            "score_min": min(scores, default=None),
            "score_max": max(scores, default=None),
            **{
                name: round(tally.feature_sums[name] / count, 3)
                if (count := tally.feature_counts[name])
                else None
                for name in MEASURES
            },
            "version": __version__,
            "pronunciation": round(statistics.fmean(tally.pronunciations), 2)
            if tally.pronunciations
            else None,
        }
