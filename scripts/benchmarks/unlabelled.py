"""Self-training of the scorer, with a tenth of the training speakers rated and the rest not.

    python -m scripts.benchmarks.unlabelled SPEECHOCEAN/train SPEECHOCEAN/test [--seeds 3] [--copies 3]

Each seed draws other speakers. The methods share that seed's first teacher, which is the supervised row. This
is the fit of `fluentia train --unlabelled --start scratch`, on features that are made once for all seeds.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from fluentia.core.self_training import DISCRIMINATIVE, PLAIN
from fluentia.data.recording import Corpus
from fluentia.training.batches import Examples, speaker_folds
from fluentia.training.dataset import Dataset, ExampleCache, make_dataset, speaker_of
from fluentia.training.fitting import EnsembleFitter, predict
from fluentia.training.options import TrainingOptions, front_end_settings
from fluentia.training.targets import Targets
from scripts.common import show
from scripts.speechocean import read_split, split_ratings

RATED_SHARE = 0.1


def of_speakers(whole: Dataset, speakers: set[str]) -> Dataset:
    kept = [index for index, recording in enumerate(whole.recordings) if speaker_of(recording) in speakers]
    place = {old: new for new, old in enumerate(kept)}
    examples = [
        replace(one, view=replace(one.view, sources=tuple(place[source] for source in one.view.sources)))
        for one in whole.examples
        if one.view.sources[0] in place
    ]
    return Dataset([whole.recordings[index] for index in kept], examples, {})


def targets_of(part: Dataset, corpus: Corpus, folder: Path, method: str) -> np.ndarray:
    """From these recordings' ratings alone."""
    own = replace(corpus, recordings=tuple(part.recordings))
    ratings = split_ratings(folder).select(recording.id for recording in part.recordings)
    targets = Targets.from_ratings(own, ratings, method=method, seed=0)
    return np.array([[targets.by_id[recording.id]] for recording in part.recordings], np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--copies", type=int, default=TrainingOptions.copies)
    args, options = parser.parse_args(), TrainingOptions()
    settings = front_end_settings(options)
    cache = ExampleCache(settings, progress=True)
    corpus, test_corpus = read_split(args.train), read_split(args.test)
    whole = make_dataset(list(corpus.recordings), cache, copies=args.copies, seed=0)
    test = make_dataset(list(test_corpus.recordings), cache, copies=0, seed=0)
    median, mean = (targets_of(test, test_corpus, args.test, method) for method in ("median", "mean"))
    unseen = Examples(test.examples, mean)
    speakers = sorted({speaker_of(recording) for recording in whole.recordings})
    figures: dict[str, list[list[float]]] = {}
    for seed in range(args.seeds):
        drawn = np.random.default_rng(seed).choice(
            speakers, round(RATED_SHARE * len(speakers)), replace=False
        )
        rated, unrated = of_speakers(whole, set(drawn)), of_speakers(whole, set(speakers) - set(drawn))
        targets = targets_of(rated, corpus, args.train, options.method)
        folds = speaker_folds(
            list(map(speaker_of, rated.recordings)), targets[:, 0], options.folds, seed=seed
        )
        fitter = EnsembleFitter(folds, settings.transforms, seed=seed)
        fits = {"supervised": fitter.fit(Examples(rated.examples, targets), None)}
        for name, method in (
            ("plain self-training", PLAIN),
            ("discriminative self-training", DISCRIMINATIVE),
        ):
            fits[name] = fitter.self_train(fits["supervised"], rated, unrated, targets, method).model
        for name, fit in fits.items():
            scores = predict(fit.head, fit.scaling, fit.ceiling, unseen, range(len(mean)))[0][:, 0]
            correlations = [np.corrcoef(scores, truth[:, 0])[0, 1] for truth in (median, mean)]
            figures.setdefault(name, []).append([*correlations, np.sqrt(np.mean((scores - mean[:, 0]) ** 2))])
    rows = [
        [
            name,
            *(f"{value:.3f}" for value in np.mean(runs, axis=0)),
            ", ".join(f"{run[0]:.3f}" for run in runs),
        ]
        for name, runs in figures.items()
    ]
    title = f"{len(drawn)} speakers rated, {len(speakers) - len(drawn)} not; the mean of {args.seeds} seeds"
    show(title, ["", "r with the median", "r with the mean", "RMSE", "r with the median, by seed"], rows)


if __name__ == "__main__":
    main()
