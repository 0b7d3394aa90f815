"""Write a Whisper checkpoint in the form that each back end loads."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from safetensors.numpy import save

from fluentia.speech import graphs
from fluentia.speech.checkpoint import alignment_heads
from fluentia.speech.encoder import encode_silence


def write_graphs(weights: graphs.Weights, config: Mapping[str, Any], folder: Path) -> None:
    onnx.save(graphs.lower_encoder_graph(weights, config), folder / "lower_encoder.onnx")
    onnx.save(graphs.upper_encoder_graph(weights, config), folder / "upper_encoder.onnx")
    onnx.save(graphs.decoder_graph(weights, config, alignment_heads(config)), folder / "decoder.onnx")
    _write(encode_silence(folder, config), folder / "silence.safetensors")


def write_half_precision(weights: graphs.Weights, config: Mapping[str, Any], folder: Path) -> None:
    """Whisper was published in half precision, so nothing is lost."""
    for side in ("encoder", "decoder"):
        names = [name for name in weights if name.startswith(f"model.{side}.")]
        if f"model.{side}.layers.{config[f'{side}_layers'] - 1}.fc2.weight" not in names:
            raise KeyError(f"the {side}'s last layer")
        _write({name: weights[name].astype(np.float16) for name in names}, folder / f"{side}.safetensors")


def _write(tensors: graphs.Weights, file: Path) -> None:
    file.write_bytes(save(dict(tensors)))  # save_file lets no other user read it
