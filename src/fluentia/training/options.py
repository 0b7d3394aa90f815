"""The choices that `train` takes, and what follows from them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from fluentia.devices import pick_device
from fluentia.errors import UsageError
from fluentia.files import StrPath
from fluentia.raters import DEFAULT_METHOD
from fluentia.scoring.frontend import FrontEndSettings
from fluentia.scoring.heads import Network
from fluentia.scoring.model import CARD_FILE, FAST_FOLDER, SETTINGS_FILE, WEIGHTS_FILE, Model, load_model
from fluentia.self_training import DISCRIMINATIVE, SelfTraining
from fluentia.speech.checkpoint import encoder_layer_count, lower_depth
from fluentia.speech.languages import language_code, recogniser_for

DEFAULT_ASR = "openai/whisper-base.en"
DEFAULT_COPIES = 3
DEFAULT_FOLDS = 5
SMALL_CORPUS = 2000  # recordings; above this, `auto` does not spend the time on a second start
_SUMMARY_LAYERS = 4
_MODEL_FILES = {
    *(SETTINGS_FILE, WEIGHTS_FILE, CARD_FILE, FAST_FOLDER),
    *(f"{FAST_FOLDER}/{file}" for file in (SETTINGS_FILE, WEIGHTS_FILE)),
}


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


def check_options(options: TrainingOptions, folder: Path, overwrite: bool) -> None:
    """Whatever can be refused is refused before the long part."""
    if options.features_only and options.unlabelled is not None:
        raise UsageError(
            "a features-only model learns nothing from unrated recordings. Leave out one of the two"
        )
    for name, least, most in (("copies", 0, 20), ("folds", 2, 20), ("seed", 0, 2**32 - 1)):
        if not least <= getattr(options, name) <= most:
            raise UsageError(f"expected {name} from {least} to {most}, received {getattr(options, name)}")
    if folder.is_symlink():  # a real path ends in a link only if the links form a loop
        raise UsageError(f"{folder} is a loop of links. Give the name of a folder for the model")
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Give the name of a folder for the model")
    present = {
        path.relative_to(folder).as_posix() for path in islice(folder.rglob("*"), len(_MODEL_FILES) + 1)
    }
    if present and (SETTINGS_FILE not in present or present - _MODEL_FILES):
        raise UsageError(f"{folder} holds files that are not a model's. Give a new or empty folder")
    if present and not overwrite:
        raise UsageError(f"{folder} holds a model already. Give another folder, or pass --overwrite")
    folder.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(folder.parent, os.W_OK):
        raise UsageError(f"cannot write to {folder.parent}")
    pick_device(options.device)


def front_end_settings(options: TrainingOptions) -> FrontEndSettings:
    language = language_code(options.language)
    asr = options.asr or recogniser_for(language, DEFAULT_ASR)
    if Path(asr).is_dir():
        asr = os.path.realpath(asr)
    top = encoder_layer_count(asr)
    layers = np.linspace(lower_depth(top), top, _SUMMARY_LAYERS).round().astype(int)
    return FrontEndSettings(asr, language, tuple(sorted(set(layers.tolist()))))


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
    fits = same_encoder and isinstance(model.head, Network) and not options.features_only
    if options.start == "auto":
        return [None, model] if fits else [None]
    if not fits:
        raise UsageError(f"cannot start from {model.name}: both must be full networks on {settings.asr}")
    return [model]
