"""Rebuild the shipped models with `fluentia train`.

    python -m scripts.models.rebuild_scorers SPEECHOCEAN/train

The first run takes about 40 minutes on two cores. Features are cached, so a later one takes a few. `en-1` and
`en-1-features` are never rebuilt, since they must keep their scores.
"""

import argparse
import sys
from pathlib import Path

from fluentia.apps.cli import main as fluentia
from scripts.common import CHECKOUT
from scripts.speechocean import corpus_source, ratings_file

NOTES = Path(__file__).with_name("scorer_notes.md")
MODELS = {"en-2": [], "en-2-features": ["--features-only"]}
# The experts gave whole points, so a band starts half a point under its lowest.
RUBRIC = (
    "7.5=fluent (nearest band: 8-10)",
    "5.5=a few pauses or repeats (nearest band: 6-7)",
    "3.5=many pauses or repeats (nearest band: 4-5)",
    "0=halting (nearest band: 0-3)",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, options in MODELS.items():
        arguments = [
            *("train", corpus_source(folder), "--ratings", ratings_file(folder, "fluency")),
            *("--prosody", ratings_file(folder, "prosody"), "--scale", "0-10", "--method", "factorize"),
            *("--speaker", "all"),  # each recording is known to hold one voice
            *("--start", "scratch", "--folds", "10", "--copies", "2", "--about", NOTES, *options),
            *(f"--band={band}" for band in RUBRIC),
            *("-o", CHECKOUT / "models" / name, "--overwrite"),
        ]
        if exit_code := fluentia([str(argument) for argument in arguments]):
            sys.exit(exit_code)


if __name__ == "__main__":
    main()
