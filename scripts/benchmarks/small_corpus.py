"""A school's corpus: how good a model from a few speakers is, and whether its interval holds for new ones.

    python -m scripts.benchmarks.small_corpus SPEECHOCEAN/test [--sizes 4 10 20] [--draws 6]

Each draw trains on some speakers of a pool, without altered copies, and is judged on the others. The experts'
scores are mapped onto whole points of 1 to 5. Give the test split: the shipped model, which `train` may start
from, has learnt from the other.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from fluentia import TrainingOptions, train
from fluentia.raters import Ratings
from fluentia.raters.panel import panel_mean
from fluentia.scoring.model import Model, to_scale
from fluentia.training.batches import Examples
from fluentia.training.dataset import ExampleCache, make_dataset
from fluentia.training.fitting import predict
from fluentia.training.options import front_end_settings
from scripts.common import show
from scripts.speechocean import read_split, split_ratings


def one_to_five(ratings: Ratings) -> Ratings:
    return replace(ratings, scores=np.ceil(ratings.scores / 2).clip(1), scale=(1, 5))


def judged(model: Model, examples: Examples, new: list[int]) -> list[float]:
    """r with the panel's mean, RMSE, the interval's mean width, and the share of means that it holds."""
    outputs, spread = predict(model.head, model.features, model.hesitation_ceiling, examples, new)
    scores, low, high = (
        np.round([to_scale(score, model.scale) for score in (outputs[:, 0] + spreads * spread).tolist()], 2)
        for spreads in (0, *model.interval_spreads)
    )
    means = examples.targets[new, 0]
    rmse, held = np.sqrt(np.mean((scores - means) ** 2)), (low <= means) & (means <= high)
    return [np.corrcoef(scores, means)[0, 1], rmse, np.mean(high - low), held.mean()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pool", type=int, default=35, help="speakers")
    parser.add_argument("--clips", type=int, default=8, help="of each speaker")
    parser.add_argument("--sizes", type=int, nargs="+", default=[4, 10, 20], help="training speakers")
    parser.add_argument("--draws", type=int, default=6)
    parser.add_argument("--cache", type=Path)
    args = parser.parse_args()
    corpus, options = read_split(args.folder), TrainingOptions(copies=0, cache=args.cache)
    everyone = sorted({recording.speaker or "" for recording in corpus.recordings})
    pool = np.random.default_rng(0).permutation(everyone)[: args.pool]
    clips = [[one for one in corpus.recordings if one.speaker == name][: args.clips] for name in pool]
    cache = ExampleCache(front_end_settings(options), folder=args.cache)
    dataset = make_dataset([one for own in clips for one in own], cache, copies=0, seed=options.seed)
    ratings = one_to_five(split_ratings(args.folder)).select(one.id for one in dataset.recordings)
    examples = Examples(dataset.examples, panel_mean(ratings)[:, None])

    def trial(size: int, draw: int) -> list[float]:
        chosen = np.random.default_rng([size, draw]).choice(pool, size, replace=False)
        known = tuple(one for one in dataset.recordings if one.speaker in chosen)
        with tempfile.TemporaryDirectory() as folder:
            own = ratings.select(one.id for one in known)
            model = train(replace(corpus, recordings=known), own, folder, options).model
        return judged(model, examples, [at for at, one in enumerate(dataset.recordings) if one not in known])

    def row(size: int) -> list[object]:
        *figures, held = np.array([trial(size, draw) for draw in range(args.draws)]).T
        coverage = f"{held.mean():.1%} ({held.min():.0%} to {held.max():.0%})"
        return [size, *(f"{values.mean():.2f}" for values in figures), coverage]

    header = ["Speakers", "r with the mean", "RMSE", "Interval's width", "Interval holds the mean"]
    show(
        f"The mean of {args.draws} draws, from {len(dataset.recordings)} recordings",
        header,
        map(row, args.sizes),
    )


if __name__ == "__main__":
    main()
