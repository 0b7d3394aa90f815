"""A model folder: `model.json` and `model.safetensors`. docs/models.md describes the format."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from fluentia.errors import ModelError
from fluentia.files import StrPath, shipped_folder
from fluentia.scoring.familiarity import FamiliarSpeech
from fluentia.scoring.frontend import FRONT_END_VERSION, FrontEndSettings
from fluentia.scoring.heads import TOP, Additive, FeatureScaling, Head, Network

FORMAT_VERSION = 1
DEFAULT_MODEL = "en-1"
SETTINGS_FILE, WEIGHTS_FILE, CARD_FILE = "model.json", "model.safetensors", "README.md"
FAST_FOLDER = "fast"
_FAMILIAR = "familiar_"  # starts the names of those arrays

Scale = tuple[float, float]
_HEADS: dict[str, type[Head]] = {"network": Network, "additive": Additive}


@dataclass(frozen=True)
class Model:
    name: str
    scale: Scale
    front_end: FrontEndSettings
    features: FeatureScaling
    head: Head = field(repr=False)
    interval_spreads: tuple[float, float]  # the 90% interval's ends, in spreads from the score
    prosody_scale: Scale | None = None  # if there is a second output
    hesitation_ceiling: Sequence[Sequence[float]] = ()  # points of (ratio, highest score of a stretch)
    reading_weights: Mapping[str, float] = field(default_factory=dict)  # empty if a prompt did not help
    fluent_ranges: Mapping[str, Sequence[float]] = field(default_factory=dict)  # 10th, 50th, 90th percentile
    rubric: Sequence[tuple[float, str]] = ()  # the lowest score of each band, and what it means
    speaker_hashes: Sequence[str] = field(default=(), repr=False)
    training: Mapping[str, Any] = field(
        default_factory=dict, repr=False
    )  # for people; scoring does not read it
    fast: "Model | None" = field(default=None, repr=False)  # the head that needs no words
    familiar: FamiliarSpeech | None = field(default=None, repr=False)  # of a fast head

    def was_trained_on(self, speaker: str) -> bool:
        return speaker_hash(speaker) in self.speaker_hashes

    def write(self, folder: Path) -> None:
        """Write into an existing, empty folder."""
        settings = {part.name: getattr(self, part.name) for part in fields(self)}
        del settings["fast"], settings["familiar"]
        settings["head"] = next(kind for kind, head in _HEADS.items() if isinstance(self.head, head))
        text = json.dumps({"format_version": FORMAT_VERSION, **settings}, indent=1, default=asdict)
        (folder / SETTINGS_FILE).write_text(text + "\n", encoding="utf-8")
        tensors = {name: np.ascontiguousarray(values) for name, values in vars(self.head).items()}
        if "summary_weight" in tensors:  # nearly all of the size, and half precision moves no score
            tensors["summary_weight"] = tensors["summary_weight"].astype(np.float16)
        if self.familiar:
            tensors |= {_FAMILIAR + name: values for name, values in vars(self.familiar).items()}
        (folder / WEIGHTS_FILE).write_bytes(save(tensors))
        if self.fast:
            (folder / FAST_FOLDER).mkdir()
            self.fast.write(folder / FAST_FOLDER)


def speaker_hash(speaker: str) -> str:
    """Speakers often go by their real names, which should not be readable in a model that is passed on."""
    return hashlib.sha256(speaker.encode(errors="replace")).hexdigest()[:12]


def to_scale(score: float, scale: Scale) -> float:
    """From a head's scale to the raters', within its ends."""
    return scale[0] + min(max(score / TOP, 0.0), 1.0) * (scale[1] - scale[0])


def shipped_models() -> dict[str, Path]:
    found = sorted(shipped_folder().glob(f"*/{SETTINGS_FILE}"))
    return {settings.parent.name: settings.parent for settings in found}


def load_model(source: StrPath | None = None) -> Model:
    """Read a model folder, or a shipped model by its name."""
    shipped = shipped_models()
    folder = Path(DEFAULT_MODEL if source is None else source)
    if source is None or not (folder / SETTINGS_FILE).is_file():
        folder = shipped.get(str(folder), folder)
    if missing := [file for file in (SETTINGS_FILE, WEIGHTS_FILE) if not (folder / file).is_file()]:
        fault = f"it has no {' or '.join(missing)}" if folder.is_dir() else "there is no such folder"
        raise ModelError(
            f"{folder} is not a model: {fault}. "
            f"Give a folder made by `fluentia train`, or one of: {', '.join(shipped)}"
        )
    try:
        return _read(folder)
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, SafetensorError) as error:
        raise ModelError(f"the model in {folder} is damaged: {type(error).__name__}: {error}") from error


def _read(folder: Path) -> Model:
    settings = json.loads((folder / SETTINGS_FILE).read_bytes())
    version = settings.pop("format_version")
    if version != FORMAT_VERSION or settings["front_end"]["version"] != FRONT_END_VERSION:
        raise ModelError(
            f"the model in {folder} has format {version} and front end {settings['front_end']['version']}; "
            f"this Fluentia reads format {FORMAT_VERSION} and front end {FRONT_END_VERSION}. Upgrade Fluentia"
        )
    tensors = {name: values.astype(np.float32) for name, values in load_file(folder / WEIGHTS_FILE).items()}
    if not all(np.isfinite(values).all() for values in tensors.values()):
        raise ValueError("some weights are not numbers")
    familiar = {
        name.removeprefix(_FAMILIAR): tensors.pop(name)
        for name in list(tensors)
        if name.startswith(_FAMILIAR)
    }
    settings["familiar"] = FamiliarSpeech(**familiar) if familiar else None
    settings["head"] = _HEADS[settings["head"]](**tensors)
    settings["front_end"] = FrontEndSettings(**_with_tuples(settings["front_end"]))
    settings["features"] = FeatureScaling(**_with_tuples(settings["features"]))
    fast = load_model(folder / FAST_FOLDER) if (folder / FAST_FOLDER).is_dir() else None
    model = Model(**_with_tuples(settings), fast=fast)
    # One trial run finds settings and weights that do not belong together.
    summary = tensors.get("summary_mean", np.zeros(0, np.float32))[None]
    model.head.predict(summary, model.features.apply([dict.fromkeys(model.features.order, 0.0)]))
    if model.familiar:
        model.familiar.includes(summary[0])
    return model


def _with_tuples(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}
