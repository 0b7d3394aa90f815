"""Self-training of the scorer, with a tenth of the training speakers rated and the rest not.

    python scripts/benchmark_unlabelled.py SPEECHOCEAN/train SPEECHOCEAN/test [--seeds 3] [--copies 3]

Each seed draws other speakers. The methods share that seed's first teacher, which is the supervised row. This
is the fit of `fluentia train --unlabelled --start scratch`, on features that are heard once for all seeds.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from markdown_table import show
from speechocean import read_split, split_ratings

from fluentia.core.self_training import DISCRIMINATIVE, PLAIN
from fluentia.data.recording import Corpus
from fluentia.scoring.model import load_model
from fluentia.training.batches import Examples, speaker_folds
from fluentia.training.dataset import Extractor, Gathered, gather, speaker_of
from fluentia.training.fitting import EnsembleFitter, predict
from fluentia.training.options import TrainingOptions
from fluentia.training.targets import Targets

RATED_SHARE = 0.1


def of_speakers(whole: Gathered, speakers: set[str]) -> Gathered:
    kept = [index for index, recording in enumerate(whole.recordings) if speaker_of(recording) in speakers]
    place = {old: new for new, old in enumerate(kept)}
    examples = [
        replace(one, view=replace(one.view, sources=tuple(place[source] for source in one.view.sources)))
        for one in whole.examples
        if one.view.sources[0] in place
    ]
    return Gathered([whole.recordings[index] for index in kept], examples, {})


def targets_of(part: Gathered, corpus: Corpus, folder: Path, method: str) -> np.ndarray:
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
    extractor = Extractor(load_model().front_end, progress=True)
    corpus, test_corpus = read_split(args.train), read_split(args.test)
    whole = gather(list(corpus.recordings), extractor, copies=args.copies, seed=0)
    test = gather(list(test_corpus.recordings), extractor, copies=0, seed=0)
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
        fitter = EnsembleFitter(folds, seed=seed)
        fits = {"supervised": fitter.fit(Examples(rated.examples, targets), None)}
        for name, settings in (
            ("plain self-training", PLAIN),
            ("discriminative self-training", DISCRIMINATIVE),
        ):
            fits[name] = fitter.self_train(fits["supervised"], rated, unrated, targets, settings).model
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
