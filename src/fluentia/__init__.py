"""Fluentia scores how fluently a language learner speaks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fluentia import moved
from fluentia.core.version import __version__
from fluentia.errors import (
    AnnotationError,
    AudioError,
    AudioTooLongError,
    DataError,
    FluentiaError,
    MissingExtraError,
    ModelError,
    OutputError,
    UsageError,
)

if TYPE_CHECKING:
    from fluentia.apps.batch import score_batch
    from fluentia.apps.reporting import report_class
    from fluentia.evaluation.run import evaluate
    from fluentia.features.feedback import Feedback
    from fluentia.features.level import Level, NormedMeasure
    from fluentia.features.timeline import Filler, Pause, Repair, Span, Word
    from fluentia.raters import consensus, read_ratings
    from fluentia.scoring.assessment import Assessment, Pronunciation, ScoredPhone, ScoredStretch, ScoredWord
    from fluentia.scoring.scorer import Scorer
    from fluentia.scoring.voices import Voice
    from fluentia.text.reading import ExtraWord, PromptWord, Reading
    from fluentia.text.understanding import Slot
    from fluentia.text_models.intents import IntentModel
    from fluentia.text_models.punctuation import Punctuator
    from fluentia.training.options import TrainingOptions
    from fluentia.training.pipeline import train
    from fluentia.training.teacher_scale import calibrate

# Imported at first use: most need large libraries, and some need optional ones.
_MODULES = {
    "Assessment": "scoring.assessment",
    "ExtraWord": "text.reading",
    "Feedback": "features.feedback",
    "Filler": "features.timeline",
    "IntentModel": "text_models.intents",
    "Level": "features.level",
    "NormedMeasure": "features.level",
    "Pause": "features.timeline",
    "PromptWord": "text.reading",
    "Pronunciation": "scoring.assessment",
    "Punctuator": "text_models.punctuation",
    "Reading": "text.reading",
    "Repair": "features.timeline",
    "ScoredPhone": "scoring.assessment",
    "ScoredStretch": "scoring.assessment",
    "ScoredWord": "scoring.assessment",
    "Scorer": "scoring.scorer",
    "Slot": "text.understanding",
    "Span": "features.timeline",
    "TrainingOptions": "training.options",
    "Voice": "scoring.voices",
    "Word": "features.timeline",
    "calibrate": "training.teacher_scale",
    "consensus": "raters",
    "evaluate": "evaluation.run",
    "read_ratings": "raters",
    "report_class": "apps.reporting",
    "score_batch": "apps.batch",
    "train": "training.pipeline",
}

__all__ = [
    "AnnotationError",
    "Assessment",
    "AudioError",
    "AudioTooLongError",
    "DataError",
    "ExtraWord",
    "Feedback",
    "Filler",
    "FluentiaError",
    "IntentModel",
    "Level",
    "MissingExtraError",
    "ModelError",
    "NormedMeasure",
    "OutputError",
    "Pause",
    "PromptWord",
    "Pronunciation",
    "Punctuator",
    "Reading",
    "Repair",
    "ScoredPhone",
    "ScoredStretch",
    "ScoredWord",
    "Scorer",
    "Slot",
    "Span",
    "TrainingOptions",
    "UsageError",
    "Voice",
    "Word",
    "__version__",
    "calibrate",
    "consensus",
    "evaluate",
    "read_ratings",
    "report_class",
    "score_batch",
    "train",
]


moved.install()


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'fluentia' has no attribute {name!r}")
    return getattr(import_module(f"fluentia.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
