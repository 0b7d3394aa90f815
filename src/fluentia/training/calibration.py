"""What a model learns from its corpus beside the head: its interval and ceiling, and what a prompt adds."""

import math
from collections.abc import Sequence

import numpy as np

from fluentia.audio import Floats
from fluentia.features.feedback import COMPARED_FEATURES
from fluentia.features.measures import Features, hesitation
from fluentia.scoring.heads import TOP
from fluentia.scoring.model import ReadingTerm
from fluentia.scoring.outputs import reading_terms
from fluentia.scoring.pronunciation import Judged
from fluentia.training.batches import Indexes

COVERAGE = 0.9
_FLUENT_QUANTILE = 0.5  # the better half of a corpus stands for its fluent speakers
_FEWEST_HESITANT = 100
_CEILING_QUANTILE = 0.9
_CEILING_RATIOS = (0.1, 0.5)  # where the line holds: less is a breath, and corpora seldom have more
_FEWEST_READINGS = 100
_LEAST_GAIN = 0.005  # of the squared error


def interval_spreads(targets: Floats, scores: Floats, spread: Floats) -> tuple[float, float]:
    """Split conformal prediction: the errors, in spreads, that leave 5% of recordings out on each side."""
    errors = np.sort((targets - scores) / spread)
    outside = max(math.floor((len(errors) + 1) * (1 - COVERAGE) / 2 + 1e-9), 1)
    return min(round(float(errors[outside - 1]), 3), 0.0), max(round(float(errors[-outside]), 3), 0.0)


def reading_weights(
    readings: Sequence[Judged | None], targets: Floats, scores: Floats, folds: Indexes
) -> dict[ReadingTerm, float]:
    """A linear correction from how the prompt was read. Empty unless it helps on held-out speakers."""
    usable = {index: one for index, one in enumerate(readings) if one and not one.reading.off_script}
    usable = {index: one for index, one in usable.items() if one.pronunciation} or usable
    if len(usable) < _FEWEST_READINGS:
        return {}
    terms = [reading_terms(reading, float(scores[index])) for index, reading in usable.items()]
    design = np.array([list(row.values()) for row in terms])
    errors, fold_of = (targets - scores)[list(usable)], folds[list(usable)]
    left = errors.copy()
    for fold in np.unique(fold_of):
        held_out = fold_of == fold
        left[held_out] -= design[held_out] @ np.linalg.lstsq(design[~held_out], errors[~held_out])[0]
    if np.mean(left**2) > (1 - _LEAST_GAIN) * np.mean(errors**2):
        return {}
    return dict(zip(terms[0], np.linalg.lstsq(design, errors)[0].round(4).tolist(), strict=True))


def hesitation_ceiling(features: Sequence[Features], targets: Floats) -> list[tuple[float, float]]:
    """Points of (hesitation ratio, score) on a line that few of the hesitant recordings were rated above.

    A network trusts a native-sounding voice so much that it forgives pauses which raters do not.
    """
    ratios = np.array([hesitation(row) for row in features])
    hesitant = ratios > 1e-6
    if hesitant.sum() < _FEWEST_HESITANT:
        return []
    drops = np.linspace(0, 2 * TOP, 201)
    levelled = targets[hesitant] + drops[:, None] * ratios[hesitant]
    tops = np.quantile(levelled, _CEILING_QUANTILE, axis=1)
    errors = levelled - tops[:, None]
    best = np.maximum(_CEILING_QUANTILE * errors, (_CEILING_QUANTILE - 1) * errors).sum(axis=1).argmin()
    line = [(ratio, round(float(tops[best] - drops[best] * ratio), 3)) for ratio in _CEILING_RATIOS]
    return [(0.0, float(TOP)), *line, (1.0, 0.0)] if best else []


def fluent_ranges(features: Sequence[Features], targets: Floats) -> dict[str, tuple[float, float, float]]:
    threshold = np.quantile(targets, _FLUENT_QUANTILE)
    fluent = [row for row, target in zip(features, targets, strict=True) if target >= threshold]
    return {
        name: tuple(np.percentile([row[name] for row in fluent], [10, 50, 90]).round(3).tolist())
        for name in COMPARED_FEATURES
        if all(name in row for row in fluent)
    }
