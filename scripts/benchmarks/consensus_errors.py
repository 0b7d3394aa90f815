"""Set each method's standard errors against its true errors, on simulated panels with a careless rater.

python -m scripts.benchmarks.consensus_errors
"""

import numpy as np
from numpy.typing import NDArray

from fluentia.raters import METHODS, Ratings, consensus
from fluentia.raters.ratings import Floats
from scripts.common import show

DRAWS = 5
PANELS = {
    "all 11 raters": {"each": 11},
    "2 of 11": {},
    "2 of 11, but 80% rated once": {"once": 0.8},
    "3 of 300, 2,000 recordings": {"recordings": 2000, "raters": 300, "each": 3},
    "2 of 400": {"raters": 400},
}


def simulate(
    seed: int, *, recordings: int = 1000, raters: int = 11, each: int = 2, once: float = 0
) -> tuple[Ratings, Floats, NDArray[np.bool_]]:
    """Whole points from 0 to 10, the true scores, and the recordings that have a random rating.

    One rater in eleven answers at random. The others differ in leniency and in noise.
    """
    random, careless = np.random.default_rng(seed), raters // 11
    truth = random.normal(5.5, 1.8, recordings).clip(0, 10)
    leniency = random.normal(0, 0.7, raters)
    noise = random.normal(0, random.uniform(0.6, 1, raters), (recordings, raters))
    matrix = np.round(truth[:, None] + leniency - leniency[careless:].mean() + noise).clip(0, 10)
    matrix[:, :careless] = random.integers(0, 11, (recordings, careless))
    counts = np.where(random.random((recordings, 1)) < once, 1, each)
    rated = random.random(matrix.shape).argsort(axis=1) < counts
    return Ratings.from_matrix(np.where(rated, matrix, np.nan)), truth, rated[:, :careless].any(axis=1)


def main() -> None:
    def cell(method: str, panel: dict) -> str:
        draws = []
        for seed in range(DRAWS):
            ratings, truth, touched = simulate(seed, **panel)
            result = consensus(ratings, method=method)
            draws.append([result.standard_errors**2, (result.scores - truth) ** 2, touched])
        stated, true, touched = np.concatenate(draws, axis=1)
        parts = [part for part in (touched > 0, touched == 0) if part.any()]
        return ", ".join(f"{np.sqrt(stated[part].mean() / true[part].mean()):.2f}" for part in parts)

    rows = ([name, *(cell(method, panel) for method in METHODS)] for name, panel in PANELS.items())
    show("Stated over true RMS error: with a random rating, and without", ["Panel", *METHODS], rows)


if __name__ == "__main__":
    main()
