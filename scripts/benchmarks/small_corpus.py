"""A school's corpus: 400 recordings rated from 1 to 5, trained from scratch and from the shipped model.

    python -m scripts.benchmarks.small_corpus SPEECHOCEAN/train SPEECHOCEAN/test [--clips 625]

The experts' scores are mapped onto whole points of 1 to 5. Both models are judged on the test speakers.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from fluentia import Scorer, TrainingOptions, train
from fluentia.core.threads import map_on_cores
from fluentia.raters import Ratings
from fluentia.raters.panel import panel_mean
from scripts.common import show
from scripts.speechocean import read_split, split_ratings

SPEAKERS = 20  # of 20 recordings each


def one_to_five(ratings: Ratings) -> Ratings:
    return replace(ratings, scores=np.ceil(ratings.scores / 2).clip(1), scale=(1, 5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--clips", type=int, default=625)
    args = parser.parse_args()
    corpus = read_split(args.train)
    speakers = sorted({recording.speaker or "" for recording in corpus.recordings})
    chosen = np.random.default_rng(0).choice(speakers, SPEAKERS, replace=False)
    corpus = replace(corpus, recordings=tuple(one for one in corpus.recordings if one.speaker in chosen))
    ratings = one_to_five(split_ratings(args.train)).select(one.id for one in corpus.recordings)

    recordings, listener = read_split(args.test).recordings, Scorer(threads=1)
    recordings = recordings[:: max(len(recordings) // args.clips, 1)]
    heard = list(map_on_cores(lambda recording: listener.listen(recording.path), recordings))
    panel = one_to_five(split_ratings(args.test))
    means = dict(zip(panel.ids, panel_mean(panel), strict=True))
    rows = []
    for start in ("scratch", "en-2"):
        with tempfile.TemporaryDirectory() as folder:
            train(corpus, ratings, folder, TrainingOptions(start=start))
            scorer = Scorer(folder)
        results = [
            (scorer.assess(one), means[rated.id]) for one, rated in zip(heard, recordings, strict=True)
        ]
        scores, low, high, truth = np.array(
            [(a.score, *a.interval, mean) for a, mean in results if a.interval]
        ).T
        covered = np.mean((low <= truth) & (truth <= high))
        rmse = np.sqrt(np.mean((scores - truth) ** 2))
        rows.append([start, f"{np.corrcoef(scores, truth)[0, 1]:.3f}", f"{rmse:.2f}", f"{covered:.1%}"])
    title = f"Trained on {len(corpus)} recordings, judged on {len(recordings)}"
    show(title, ["Start", "r with the mean", "RMSE", "Interval holds the mean"], rows)


if __name__ == "__main__":
    main()
