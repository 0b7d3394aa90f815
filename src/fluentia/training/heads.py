"""Choose and fit a model's heads: the full one, and the fast one beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from fluentia.audio import Floats
from fluentia.scoring.familiarity import FamiliarSpeech
from fluentia.scoring.model import Model
from fluentia.training.batches import Examples, Indexes
from fluentia.training.fitting import EnsembleFitter, Fitted, fit_features_only
from fluentia.training.gathering import Gathered
from fluentia.training.options import TrainingOptions


@dataclass(frozen=True)
class Heads:
    full: Fitted
    fast: Fitted | None = None
    familiar: FamiliarSpeech | None = None
    errors_by_round: tuple[float, ...] = ()  # of self-training, from the first teacher on: squared, held out


def fit_heads(
    rated: Gathered,
    unrated: Gathered | None,
    targets: Floats,
    folds: Indexes,
    starts: Sequence[Model | None],
    options: TrainingOptions,
    *,
    progress: bool = False,
) -> Heads:
    if options.features_only:
        return Heads(fit_features_only(Examples(rated.examples, targets), folds))
    rounds = options.self_training.rounds if unrated else 0
    total = (len(starts) + 1 + 2 * rounds) * (int(folds.max()) + 1)
    with tqdm(desc="Networks", total=total, disable=None if progress else True) as bar:
        fitter = EnsembleFitter(folds, options.device, options.seed, bar.update)
        examples = Examples(rated.examples, targets)
        full = min(
            (fitter.fit(examples, start) for start in starts), key=lambda one: one.squared_error(targets)
        )
        rated_fast = rated.as_heard_fast()
        start = full.start and full.start.fast
        if start and not start.front_end.coarse:  # it knows another summary
            start = None
        fast = fitter.fit(Examples(rated_fast.examples, targets), start)
        familiar = FamiliarSpeech.fit(np.concatenate([one.summaries for one in rated_fast.clean]))
        if unrated is None:
            return Heads(full, fast, familiar)
        settings = options.self_training
        taught = fitter.self_train(full, rated, unrated, targets, settings)
        fast = fitter.self_train(fast, rated_fast, unrated.as_heard_fast(), targets, settings).model
    return Heads(taught.model, fast, familiar, tuple(-score for score in taught.history))
