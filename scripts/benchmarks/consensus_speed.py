"""Time `fluentia consensus`, from CSV to CSV, on a large sparse panel with known true scores.

    python -m scripts.benchmarks.consensus_speed [--ratings 1000000] [--raters 2000]

Each method runs in a process of its own, beside the plain mean as a yardstick. Needs Linux.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from fluentia.raters.ratings import Floats
from scripts.common import FLUENTIA, run_process, show

RATINGS_A_RECORDING = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--ratings", type=int, default=1_000_000)
    parser.add_argument("--raters", type=int, default=2_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ratings, targets = Path(folder, "ratings.csv"), Path(folder, "targets.csv")
        truth = write_panel(ratings, -(-args.ratings // RATINGS_A_RECORDING), args.raters)
        runs, rows = [], []
        for method in ("mean", "factorize", "monotone"):
            runs.append(
                run := run_process(*FLUENTIA, "consensus", ratings, "-o", targets, "--method", method)
            )
            r = np.corrcoef(np.loadtxt(targets, delimiter=",", skiprows=1, usecols=1), truth)[0, 1]
            times = (f"{value:.1f}" for value in (run.wall_s, run.cpu_s, run.cpu_s / runs[0].cpu_s))
            rows.append([method, *times, f"{run.peak_mb:.0f}", f"{r:.3f}"])
    header = ["Method", "Seconds", "CPU seconds", "CPU, × the mean's", "Peak MB", "r with the true scores"]
    show(f"{args.ratings:,} ratings by {args.raters:,} raters", header, rows)


def write_panel(path: Path, recordings: int, raters: int) -> Floats:
    random = np.random.default_rng(0)
    truth = random.normal(3, 0.8, recordings)
    offsets, noise = random.normal(0, 0.5, raters), random.uniform(0.4, 0.9, raters)
    # Steps that add up to less than a full turn never reach the same rater twice.
    steps = random.integers(1, raters // RATINGS_A_RECORDING, (recordings, RATINGS_A_RECORDING))
    who = (random.integers(raters, size=(recordings, 1)) + steps.cumsum(axis=1)) % raters
    scores = np.clip(np.round(truth[:, None] + offsets[who] + random.normal(0, noise[who])), 1, 5)
    rows = np.column_stack([np.arange(recordings).repeat(RATINGS_A_RECORDING), who.ravel(), scores.ravel()])
    np.savetxt(path, rows, fmt="clip%07d,rater%d,%d", header="id,rater,score", comments="")
    return truth


if __name__ == "__main__":
    main()
