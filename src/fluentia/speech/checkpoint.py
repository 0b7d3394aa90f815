"""Fetch a Whisper checkpoint, and convert it once into the form that runs here."""

import hashlib
import json
import logging
import os
import shutil
from pathlib import Path
from typing import Any

from fluentia.errors import ModelError
from fluentia.files import atomic_path, cache_dir

logger = logging.getLogger(__name__)

_GRAPH_VERSION = 1  # raise it when the graphs change, so that old conversions are not used
_FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
_CONVERTED = (
    "config.json",
    "tokenizer.json",
    "encoder.onnx",
    "memory.onnx",
    "decoder.onnx",
    "silence.safetensors",
)


def converted_folder(name: str) -> Path:
    """The folder of ONNX graphs for a model hub name or a local Whisper folder. Needs no network twice."""
    local = Path(name)
    weights = local / "model.safetensors"
    identity = f"{local.resolve()} {weights.stat().st_mtime_ns}" if weights.is_file() else name
    digest = hashlib.sha256(identity.encode()).hexdigest()[:12]
    folder = cache_dir() / "whisper" / f"{local.name}-{digest}-v{_GRAPH_VERSION}"
    if not os.path.isdir(folder):  # Path.is_dir raises under a folder that cannot be entered
        if not local.is_dir() and (local.is_absolute() or name.startswith(".") or name.count("/") > 1):
            raise ModelError(f"cannot find the speech recogniser {name}: there is no such folder")
        source = local if local.is_dir() else _download(name)
        logger.info("Converting %s for this machine; this happens once.", name)
        try:
            with atomic_path(folder) as draft:
                _convert(source, draft)
        except OSError as error:
            if not os.path.isdir(folder):  # else another process got there first
                raise ModelError(
                    f"cannot write the converted model to {folder.parent}: {error.strerror}. "
                    "Set FLUENTIA_CACHE to a folder that you can write to"
                ) from error
    if missing := [file for file in _CONVERTED if not (folder / file).is_file()]:
        raise ModelError(f"{folder} lacks {', '.join(missing)}. Delete that folder, and run this again")
    return folder


def encoder_layer_count(name: str) -> int:
    return int(json.loads((converted_folder(name) / "config.json").read_bytes())["encoder_layers"])


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    logger.info("Fetching the speech recogniser %s from huggingface.co; this happens once.", name)
    try:
        # With no network this fails at once, where hf_hub_download tries again for half a minute.
        return Path(snapshot_download(name, allow_patterns=list(_FILES)))
    except Exception as error:  # the hub's client raises its own, its HTTP library's, and built-in errors
        cause = error.__cause__ or error
        detail = getattr(cause, "strerror", None) or type(cause).__name__
        raise ModelError(
            f"cannot download the speech recogniser {name} ({detail}). Check the name and the "
            "connection to huggingface.co, and run this again: it is needed once. For a machine with no "
            f"network, run Fluentia once elsewhere and copy its cache folder to {cache_dir()}"
        ) from error


def _convert(source: Path, target: Path) -> None:
    import onnx
    from safetensors import SafetensorError
    from safetensors.numpy import load_file, save

    from fluentia.onnx_session import Session
    from fluentia.speech import graphs
    from fluentia.speech.encoder import encode_silence

    if missing := [file for file in _FILES if not (source / file).is_file()]:
        raise ModelError(f"{source} is not a Whisper checkpoint: it lacks {', '.join(missing)}")
    try:
        config: dict[str, Any] = json.loads((source / "config.json").read_bytes())
        config |= json.loads((source / "generation_config.json").read_bytes())
        layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
        upper_half = [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]
        weights = load_file(source / "model.safetensors")
        built = {
            "encoder": graphs.encoder_graph(weights, config),
            "memory": graphs.memory_graph(weights, config),
            "decoder": graphs.decoder_graph(weights, config, config.get("alignment_heads", upper_half)),
        }
    except (KeyError, ValueError, TypeError, SafetensorError) as error:
        raise ModelError(f"{source} is not a Whisper checkpoint that can be read: {error!r}") from error
    target.mkdir()
    for name, graph in built.items():
        onnx.save(graph, target / f"{name}.onnx")
    silence = encode_silence(Session(target / "encoder.onnx"), config)
    (target / "silence.safetensors").write_bytes(save(silence))  # save_file lets no other user read it
    (target / "config.json").write_text(json.dumps(config), encoding="utf-8")
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
