"""Fluentia scores how fluently a language learner speaks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fluentia.errors import (
    AudioError,
    AudioTooLongError,
    DataError,
    FluentiaError,
    MissingExtraError,
    ModelError,
    OutputError,
    UsageError,
)
from fluentia.version import __version__

if TYPE_CHECKING:
    from fluentia.apps.batch import score_batch
    from fluentia.raters import consensus, read_ratings
    from fluentia.scoring.assessment import Assessment
    from fluentia.scoring.scorer import Scorer
    from fluentia.text.intents import IntentModel
    from fluentia.text.punctuation import Punctuator
    from fluentia.training.evaluation import evaluate
    from fluentia.training.options import TrainingOptions
    from fluentia.training.pipeline import train

# Imported at first use: most need large libraries, and some need optional ones.
_MODULES = {
    "Assessment": "scoring.assessment",
    "IntentModel": "text.intents",
    "Punctuator": "text.punctuation",
    "Scorer": "scoring.scorer",
    "TrainingOptions": "training.options",
    "consensus": "raters",
    "evaluate": "training.evaluation",
    "read_ratings": "raters",
    "score_batch": "apps.batch",
    "train": "training.pipeline",
}

__all__ = [
    "Assessment",
    "AudioError",
    "AudioTooLongError",
    "DataError",
    "FluentiaError",
    "IntentModel",
    "MissingExtraError",
    "ModelError",
    "OutputError",
    "Punctuator",
    "Scorer",
    "TrainingOptions",
    "UsageError",
    "__version__",
    "consensus",
    "evaluate",
    "read_ratings",
    "score_batch",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'fluentia' has no attribute {name!r}")
    return getattr(import_module(f"fluentia.{_MODULES[name]}"), name)
