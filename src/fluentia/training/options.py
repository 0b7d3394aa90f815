"""The choices that `train` takes, and what follows from them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from fluentia.acoustic.phones import head
from fluentia.acoustic.whisper.checkpoint import encoder_layer_count
from fluentia.acoustic.whisper.encoder import lower_depth
from fluentia.core.devices import pick_device
from fluentia.core.files import StrPath
from fluentia.core.self_training import DISCRIMINATIVE, SelfTraining
from fluentia.errors import UsageError, needs_extra
from fluentia.scoring.extractors import CHECK_EXTRACTORS, FrontEndSettings
from fluentia.scoring.extractors.phones import PHONE_EXTRACTORS
from fluentia.scoring.heads import Network
from fluentia.scoring.model import Model, load_model
from fluentia.text.languages import language_code, recogniser_for

with needs_extra("train"):
    from fluentia.raters import DEFAULT_METHOD

DEFAULT_ASR = "openai/whisper-base.en"
DEFAULT_COPIES = 3
DEFAULT_FOLDS = 5
SMALL_CORPUS = 2000  # recordings; above this, `auto` does not spend the time on a second start
DEFAULT_EXTRACTORS = {
    "detection": 1,
    "voices": 1,
    "activity": 2,
    "nuclei": 1,
    "segments": 1,
    "frames": 2,
    "summary": 1,
    "words": 2,
    "timeline": 2,
    "measures": 1,
    **dict.fromkeys(CHECK_EXTRACTORS, 1),
}
WITH_PHONES = {"words": 3, "phones": 1, "phone_measures": 1}
_SUMMARY_LAYERS = 4


@dataclass(frozen=True)
class TrainingOptions:
    """docs/training.md describes each option."""

    language: str = "en"
    asr: str | None = None
    method: str = DEFAULT_METHOD
    start: StrPath = "auto"
    features_only: bool = False
    copies: int = DEFAULT_COPIES
    folds: int = DEFAULT_FOLDS
    device: str = "auto"
    seed: int = 0
    cache: StrPath | None = None
    name: str | None = None
    rubric: Mapping[float, str] | Mapping[str, str] | None = None
    about: str = ""
    unlabelled: StrPath | None = None
    self_training: SelfTraining = DISCRIMINATIVE
    extractors: Mapping[str, int] = field(default_factory=dict, hash=False)
    speaker: str = "main"
    phone_models: Mapping[str, StrPath] = field(default_factory=dict, hash=False)


def check_options(options: TrainingOptions) -> None:
    """Whatever can be refused is refused before the long part."""
    if options.features_only and options.unlabelled is not None:
        raise UsageError(
            "a features-only model learns nothing from unrated recordings. Leave out one of the two"
        )
    for name, least, most in (("copies", 0, 20), ("folds", 2, 20), ("seed", 0, 2**32 - 1)):
        if not least <= getattr(options, name) <= most:
            raise UsageError(f"expected {name} from {least} to {most}, received {getattr(options, name)}")
    pick_device(options.device)


def front_end_settings(options: TrainingOptions) -> FrontEndSettings:
    language = language_code(options.language)
    asr = options.asr or recogniser_for(language, DEFAULT_ASR)
    if Path(asr).is_dir():
        asr = os.path.realpath(asr)
    top = encoder_layer_count(asr)
    layers = np.linspace(lower_depth(top), top, _SUMMARY_LAYERS).round().astype(int)
    with_phones = WITH_PHONES if (language, asr) == ("en", head.ASR) else {}
    extractors = {**DEFAULT_EXTRACTORS, **with_phones, **options.extractors}
    return FrontEndSettings(asr, language, tuple(sorted(set(layers.tolist()))), extractors)


def starting_models(
    options: TrainingOptions, settings: FrontEndSettings, recordings: int
) -> list[Model | None]:
    """The models to try starting from; None is scratch."""
    if options.start == "scratch" or (
        options.start == "auto" and (options.features_only or recordings > SMALL_CORPUS)
    ):
        return [None]
    model = load_model(None if options.start == "auto" else options.start)
    same_encoder = (model.front_end.asr, model.front_end.layers) == (settings.asr, settings.layers)
    # One from before the phone measures goes on without them.
    same_features = model.features.order in (
        tuple(one.transforms) for one in (settings, settings.without(PHONE_EXTRACTORS))
    )
    fits = same_encoder and same_features and isinstance(model.head, Network) and not options.features_only
    if options.start == "auto":
        return [None, model] if fits else [None]
    if not fits:
        raise UsageError(
            f"cannot start from {model.name}: both must be full networks on {settings.asr}, "
            "with the same features"
        )
    return [model]
