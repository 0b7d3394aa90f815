"""Fetch a Whisper checkpoint, and convert it once into the form that runs here."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from fluentia.errors import ModelError
from fluentia.files import atomic_path, cache_dir

logger = logging.getLogger(__name__)

Form = Literal["onnx", "torch"]

_VERSION = 3  # raise it when a converted form changes, so that old conversions are not used
_FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
_CONVERTED = {
    "onnx": ("lower_encoder.onnx", "upper_encoder.onnx", "decoder.onnx", "silence.safetensors"),
    "torch": ("encoder.safetensors", "decoder.safetensors"),
}


def converted_folder(name: str, form: Form = "onnx") -> Path:
    """The folder that a back end loads, for a hub name or a local Whisper folder. Needs no network twice."""
    local = Path(name)
    weights = local / "model.safetensors"
    identity = f"{local.resolve()} {weights.stat().st_mtime_ns}" if weights.is_file() else name
    digest = hashlib.sha256(identity.encode()).hexdigest()[:12]
    folder = cache_dir() / "whisper" / f"{local.name}-{digest}-{form}-v{_VERSION}"
    if not os.path.isdir(folder):  # Path.is_dir raises under a folder that cannot be entered
        if not local.is_dir() and (local.is_absolute() or name.startswith(".") or name.count("/") > 1):
            raise ModelError(f"cannot find the speech recogniser {name}: there is no such folder")
        source = local if local.is_dir() else _download(name)
        logger.info("Converting %s for this machine; this happens once.", name)
        try:
            with atomic_path(folder) as draft:
                _convert(source, draft, form)
        except OSError as error:
            if not os.path.isdir(folder):  # else another process got there first
                raise ModelError(
                    f"cannot write the converted model to {folder.parent}: {error.strerror}. "
                    "Set FLUENTIA_CACHE to a folder that you can write to"
                ) from error
    needed = ("config.json", "tokenizer.json", *_CONVERTED[form])
    if missing := [file for file in needed if not (folder / file).is_file()]:
        raise ModelError(f"{folder} lacks {', '.join(missing)}. Delete that folder, and run this again")
    return folder


def read_config(folder: Path) -> dict[str, Any]:
    config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
    return config


def encoder_layer_count(name: str) -> int:
    return int(read_config(converted_folder(name))["encoder_layers"])


def lower_depth(layer_count: int) -> int:
    """The encoder's upper two thirds tell most about fluency. This is the first of them, from 1."""
    return layer_count // 3 + 1


def alignment_heads(config: Mapping[str, Any]) -> Sequence[Sequence[int]]:
    """The (layer, head) pairs whose attention follows the audio. If none is named, the upper half's."""
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    upper_half = [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]
    return list(config.get("alignment_heads", upper_half))


def _download(name: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    logger.info("Fetching the speech recogniser %s from huggingface.co; this happens once.", name)
    try:
        cached = all(isinstance(try_to_load_from_cache(name, file), str) for file in _FILES)
        if not cached:  # with no network this fails at once, where a download tries again for half a minute
            get_hf_file_metadata(hf_hub_url(name, _FILES[0]))
        # File by file, since a mirror may serve a model's files and not its listing.
        paths = [hf_hub_download(name, file, local_files_only=cached) for file in _FILES]
        return Path(paths[-1]).parent
    except Exception as error:  # the hub's client raises its own, its HTTP library's, and built-in errors
        cause = error.__cause__ or error
        detail = getattr(cause, "strerror", None) or type(cause).__name__
        raise ModelError(
            f"cannot download the speech recogniser {name} ({detail}). Check the name and the "
            "connection to huggingface.co, and run this again: it is needed once. For a machine with no "
            f"network, run Fluentia once elsewhere and copy its cache folder to {cache_dir()}"
        ) from error


def _convert(source: Path, target: Path, form: Form) -> None:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    from fluentia.speech import conversion

    if missing := [file for file in _FILES if not (source / file).is_file()]:
        raise ModelError(f"{source} is not a Whisper checkpoint: it lacks {', '.join(missing)}")
    target.mkdir()
    write = conversion.write_graphs if form == "onnx" else conversion.write_half_precision
    try:
        config = read_config(source) | json.loads((source / "generation_config.json").read_bytes())
        write(load_file(source / "model.safetensors"), config, target)
    except (KeyError, ValueError, TypeError, SafetensorError) as error:
        raise ModelError(f"{source} is not a Whisper checkpoint that can be read: {error!r}") from error
    (target / "config.json").write_text(json.dumps(config), encoding="utf-8")
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
