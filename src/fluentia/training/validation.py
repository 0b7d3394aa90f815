"""A model's figures on held-out speakers, for its card."""

import math
from collections.abc import Sequence

import numpy as np

from fluentia.audio import Floats
from fluentia.scoring.heads import TOP
from fluentia.scoring.model import Model
from fluentia.scoring.prompt import reading_adjustment
from fluentia.text.reading import Reading
from fluentia.training.heads import Heads


def validation_figures(
    model: Model, heads: Heads, targets: Floats, readings: Sequence[Reading | None]
) -> dict[str, float | None]:
    fitted = heads.full
    truth, scores = targets[:, 0], fitted.scores[:, 0]
    points = (model.scale[1] - model.scale[0]) / TOP
    figures = {
        "Pearson r with the targets": _correlation(scores, truth),
        "RMSE, in points": points * fitted.squared_error(targets) ** 0.5,
        "Mean width of the 90% interval": points
        * float(np.ptp(model.interval_spreads) * fitted.spread.mean()),
    }
    if model.reading_weights:
        added = [
            reading_adjustment(reading, float(score), model.reading_weights) if reading else 0.0
            for reading, score in zip(readings, scores, strict=True)
        ]
        figures["Pearson r, given the prompt"] = _correlation(scores + np.array(added, np.float32), truth)
    if heads.fast:
        figures["Pearson r, fast"] = _correlation(heads.fast.scores[:, 0], truth)
    if heads.errors_by_round:
        figures["RMSE before self-training"] = points * heads.errors_by_round[0] ** 0.5
    if model.prosody_scale:
        rated = ~np.isnan(targets[:, 1])
        figures["Pearson r for prosody"] = _correlation(fitted.scores[rated, 1], targets[rated, 1])
    return {name: None if math.isnan(value) else round(value, 4) for name, value in figures.items()}


def _correlation(first: Floats, second: Floats) -> float:
    return (
        float(np.corrcoef(first, second)[0, 1])
        if len(first) > 1 and first.std() and second.std()
        else math.nan
    )
