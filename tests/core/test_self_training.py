import math

import pytest

from fluentia.core.self_training import DISCRIMINATIVE, SUPERVISED, SelfTraining, self_train
from fluentia.errors import UsageError


def run(scores, settings=None):
    """Models are their round numbers. Returns the outcome, and what each fit was given."""
    fits = []

    def fit(labels, given):
        fits.append((labels, given))
        return len(fits) - 1

    settings = settings or SelfTraining(rounds=len(scores) - 1)
    outcome = self_train(settings, fit=fit, label=lambda model: f"from {model}", judge=scores.__getitem__)
    return outcome, fits


def test_each_student_learns_from_the_one_before_with_the_methods_settings():
    _, fits = run([0.5, 0.4, 0.6], DISCRIMINATIVE)
    assert fits == [(None, SUPERVISED), ("from 0", DISCRIMINATIVE), ("from 1", DISCRIMINATIVE)]


@pytest.mark.parametrize(
    ("scores", "best"),
    [
        ([0.5, 0.7, 0.6], 1),
        ([0.7, 0.5, 0.6], 0),
        ([0.5, 0.5], 0),
        ([math.nan, -0.2, math.nan], 1),
        ([0.3], 0),
    ],
)
def test_the_best_on_validation_is_kept(scores, best):
    outcome, _ = run(scores)
    assert (outcome.model, outcome.best_round, outcome.history) == (best, best, tuple(scores))


@pytest.mark.parametrize(
    "wrong",
    [
        {"pseudo_weight": 0},
        {"pseudo_weight": math.nan},
        {"human_smoothing": 1},
        {"pseudo_smoothing": -0.1},
        {"rounds": -1},
    ],
)
def test_settings_that_cannot_work_are_refused(wrong):
    with pytest.raises(UsageError, match="expected"):
        SelfTraining(**wrong)
