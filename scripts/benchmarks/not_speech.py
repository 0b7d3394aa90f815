"""How often a sound with no speech in it gets a score, in full and with `--fast`.

    python -m scripts.benchmarks.not_speech FOLDER...

Each recording is cut into pieces as long as a short answer. Those that get a score are named, since a
collection of sounds often has a few with words.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from fluentia import Scorer
from fluentia.audio import SAMPLE_RATE, Samples
from fluentia.audio.decode import load_audio
from fluentia.data.corpus import read_corpus
from scripts.common import show

PIECE_S, MOST_PIECES = 6, 20


def pieces(folder: Path) -> Iterator[tuple[str, Samples]]:
    length = PIECE_S * SAMPLE_RATE
    for recording in read_corpus(folder).recordings:
        samples = load_audio(recording.path).samples[: MOST_PIECES * length]
        for start in range(0, len(samples), length):
            yield recording.path.name, samples[start : start + length]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    scorers, rows = [Scorer(threads=1, fast=fast) for fast in (False, True)], []
    for folder in parser.parse_args().folders:
        sounds = list(pieces(folder))
        scored = [
            [name for name, samples in sounds if scorer.score(samples, SAMPLE_RATE).status == "scored"]
            for scorer in scorers
        ]
        rows.append(
            [folder.name, str(len(sounds)), *(f"{len(names)} {sorted(set(names))}" for names in scored)]
        )
    show("Pieces that got a score", ["", "Pieces", "In full", "`--fast`"], rows)


if __name__ == "__main__":
    main()
