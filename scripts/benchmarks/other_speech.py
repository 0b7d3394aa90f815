"""Speech unlike the training corpus: pauses, fillers and word times in monologues, and native readers.

    python -m scripts.benchmarks.other_speech MONOLOGUES FLEURS

MONOLOGUES holds the Montreal Forced Aligner's test recordings, each WAV with its TextGrid. FLEURS holds clips
named fleurs-LANGUAGE-N.ogg, each with its transcript.
"""

import argparse
import difflib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from fluentia import Assessment, Scorer
from fluentia.audio import SAMPLE_RATE
from fluentia.audio.decode import load_audio
from fluentia.features.timeline import PAUSE_S, Span, Word
from fluentia.training.augmentation.degradation import add_noise
from scripts.common import show

SCORED_PAUSE_S = 0.3
OVERLAP_S = 0.1


def aligned_words(textgrid: Path) -> list[Word]:
    """The first tier of a short-format TextGrid. A silence has no text."""
    lines = textgrid.read_text(encoding="utf-8").splitlines()
    first = lines.index('"words"') + 4
    rows = np.reshape(lines[first : first + 3 * int(lines[first - 1])], (-1, 3)).tolist()
    return [Word(float(start), float(end), text.strip('"'), 1) for start, end, text in rows]


def overlapping(spans: Sequence[Span], others: Sequence[Span]) -> list[bool]:
    return [
        any(min(span.end_s, other.end_s) - max(span.start_s, other.start_s) >= OVERLAP_S for other in others)
        for span in spans
    ]


def at_least(seconds: float, spans: Sequence[Span]) -> list[Span]:
    return [span for span in spans if span.duration_s >= seconds]


def boundary_errors_s(truth: list[Word], found: Assessment) -> list[float]:
    heard = [re.sub(r"[^\w']", "", word.text.lower()) for word in found.words]
    matcher = difflib.SequenceMatcher(None, [word.text for word in truth], heard, autojunk=False)
    pairs = [
        (truth[a + n], found.words[b + n])
        for a, b, size in matcher.get_matching_blocks()
        for n in range(size)
    ]
    return [
        abs(error) for one, other in pairs for error in (one.start_s - other.start_s, one.end_s - other.end_s)
    ]


def monologues(scorer: Scorer, folder: Path) -> Iterator[list[str]]:
    for snr_db in (None, 20, 15, 10):
        hits: list[list[bool]] = [[], [], [], []]
        errors_s, scores = [], []
        for textgrid in sorted(folder.glob("*.TextGrid")):
            samples = load_audio(textgrid.with_suffix(".wav")).samples
            if snr_db:
                noise = np.random.default_rng(0).standard_normal(len(samples), np.float32)
                samples = add_noise(samples, noise, snr_db=snr_db)
            found, truth = scorer.score(samples, sample_rate=SAMPLE_RATE), aligned_words(textgrid)
            silences = at_least(PAUSE_S, [word for word in truth[1:-1] if not word.text])
            fillers = at_least(OVERLAP_S, [word for word in truth if word.text in ("uh", "um")])
            hits[0] += overlapping(at_least(SCORED_PAUSE_S, silences), found.pauses)
            hits[1] += overlapping(at_least(SCORED_PAUSE_S, found.pauses), silences)
            hits[2] += overlapping(fillers, found.fillers)
            hits[3] += overlapping(found.fillers, fillers)
            errors_s += boundary_errors_s([word for word in truth if word.text], found)
            scores.append(f"{found.score:.1f}")
        shares = [f"{np.mean(hit):.2f} ({sum(hit)} of {len(hit)})" for hit in hits]
        yield [
            f"at {snr_db} dB" if snr_db else "none",
            *shares,
            f"{1000 * np.median(errors_s):.0f} ms",
            ", ".join(scores),
        ]


def native_readers(scorer: Scorer, folder: Path) -> Iterator[list[str]]:
    for language in ("en", "fr"):
        clips = sorted(folder.glob(f"fleurs-{language}-*.ogg"))
        heard = [scorer.listen(clip, language=language) for clip in clips]
        scores = [score for one in heard if (score := scorer.assess(one).score) is not None]
        texts = [clip.with_suffix(".txt").read_text(encoding="utf-8") for clip in clips]
        readings = [scorer.assess(one, text=text).reading for one, text in zip(heard, texts, strict=True)]
        correct = np.mean([reading.accuracy * reading.completeness for reading in readings if reading])
        yield [
            language,
            f"{len(scores)} of {len(clips)}",
            f"{min(scores):.1f}",
            f"{np.mean(scores):.1f}",
            f"{correct:.0%}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("monologues", type=Path)
    parser.add_argument("fleurs", type=Path)
    parser.add_argument("--model")
    args = parser.parse_args()
    scorer = Scorer(args.model)
    found = [f"{kind} {share}" for kind in ("Pause", "Filler") for share in ("recall", "precision")]
    header = ["Added white noise", *found, "Median word edge error", "Scores"]
    show("Monologues", header, monologues(scorer, args.monologues))
    header = ["Language", "Scored", "Lowest score", "Mean score", "Words heard as written"]
    show("Native readers", header, native_readers(scorer, args.fleurs))


if __name__ == "__main__":
    main()
