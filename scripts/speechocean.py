"""One split of speechocean762, and the samples of it that the benchmarks score.

The folder is `train` or `test` as downloaded from OpenSLR (resource 101), or one that holds a manifest,
recordings.csv, with the wide tables fluency.csv and prosody.csv.
"""

import csv
import wave
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from fluentia.audio import SAMPLE_RATE
from fluentia.audio.decode import load_audio
from fluentia.data.corpus import read_corpus
from fluentia.data.recording import Corpus, Recording
from fluentia.raters import Ratings, read_ratings

ADULT_AGE = 18


def corpus_source(folder: Path) -> Path:
    return folder if (folder / "wav.scp").is_file() else folder / "recordings.csv"


def ratings_file(folder: Path, aspect: str) -> Path:
    table = folder / f"{aspect}.csv"
    return table if table.is_file() else folder.parent / "resource" / "scores-detail.json"


def read_split(folder: Path) -> Corpus:
    """The recordings, with a `group` column of child or adult."""
    corpus = read_corpus(corpus_source(folder))
    recordings = (
        replace(
            one, columns={**one.columns, "group": "child" if int(one.columns["age"]) < ADULT_AGE else "adult"}
        )
        for one in corpus.recordings
    )
    return replace(corpus, recordings=tuple(recordings))


def split_ratings(folder: Path, aspect: str = "fluency") -> Ratings:
    """`aspect` is fluency or prosody."""
    ratings = read_ratings(ratings_file(folder, aspect), aspect=aspect)  # the JSON file rates both splits
    in_split = {recording.id for recording in read_split(folder).recordings}
    return ratings.select(name for name in ratings.ids if name in in_split)


def spread_sample(source: str | Path, count: int) -> tuple[Recording, ...]:
    """Evenly spaced recordings, so that every speaker has a share."""
    recordings = read_corpus(source).recordings
    return recordings[:: max(len(recordings) // count, 1)][:count]


def write_manifest(recordings: Sequence[Recording], path: Path, *, prompts: bool = False) -> Path:
    rows = [["file", "text"], *([recording.path.absolute(), recording.text] for recording in recordings)]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(row[: 1 + prompts] for row in rows)
    return path


def write_joined(recordings: Sequence[Recording], path: Path, duration_s: float) -> Path:
    """One long WAV file: the recordings in turn, over and over."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for recording in cycle(recordings):
            samples = load_audio(recording.path).samples[: round(duration_s * SAMPLE_RATE) - file.tell()]
            if not len(samples):
                break
            file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return path
