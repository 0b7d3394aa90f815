"""Time and peak memory of `fluentia score` as a recording grows, each beside the shortest's in the same run.

python -m scripts.benchmarks.long_recording [--minutes 5 60]
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from fluentia.audio import SAMPLE_RATE
from fluentia.audio.decode import load_audio
from scripts.common import CHECKOUT, FLUENTIA, run_process, show

PASSAGE = CHECKOUT / "tests" / "clips" / "passage.opus"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=int, nargs="+", default=[5, 60])
    passage = load_audio(PASSAGE).samples
    costs, rows = [], []
    for minutes in parser.parse_args().minutes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "long.wav"
            with soundfile.SoundFile(path, "w", SAMPLE_RATE, 1) as file:
                total = minutes * 60 * SAMPLE_RATE
                for written in np.arange(0, total, len(passage)):
                    file.write(passage[: total - written])
            run = run_process(*FLUENTIA, "score", "--json", path)
        result = json.loads(run.output)
        costs.append(run.wall_s / minutes)
        pace = [f"{60 / costs[-1]:.1f}", f"{costs[-1] / costs[0]:.2f}"]
        rows.append(
            [minutes, *pace, round(run.peak_mb), result["features"]["word_count"] // minutes, result["score"]]
        )
    header = ["Minutes", "× real time", "Time a minute, to the first", "Peak MB", "Words a minute", "Score"]
    show("A passage, over and over", header, rows)


if __name__ == "__main__":
    main()
