"""Whisper's encoder on a short window.

Whisper expects 30 s, and loops if its window simply stops after the speech. Encoding 30 s for a 3 s answer
wastes nine tenths of the work. So the rest of the window is encoded once, as silence, and a sample of those
frames (the tail) stands in for it in every attention layer.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from safetensors.numpy import load_file

from fluentia.audio import FRAME_S, Floats, Samples
from fluentia.audio.masks import to_frames
from fluentia.onnx_session import Session, Tensors
from fluentia.speech.checkpoint import read_config
from fluentia.speech.mel import SILENCE, log_mel

FRAMES_PER_STEP = 2  # the encoder gives one vector for two 10 ms frames
STEP_S = FRAMES_PER_STEP * FRAME_S
PADDING_S = 0.8
TAIL_STRIDE = 8


@dataclass(frozen=True)
class Encoding:
    layers: Floats  # (steps, chosen layers, width), over the audio alone
    window: Any  # (positions, width), for the same back end's decoder: the last layer, its padding and tail
    steps: int


class Encodes(Protocol):
    config: dict[str, Any]

    def encode(self, samples: Samples, *, layers: Sequence[int] = (), full_window: bool = False) -> Encoding:
        """`layers` count from 1. `full_window` encodes all 30 s, as Whisper was trained."""


class Encoder:
    def __init__(self, folder: Path, *, threads: int | None = None) -> None:
        self.config = read_config(folder)
        self._session = Session(folder / "encoder.onnx", threads=threads)
        self._silence = load_file(folder / "silence.safetensors")

    def encode(self, samples: Samples, *, layers: Sequence[int] = (), full_window: bool = False) -> Encoding:
        mel, steps = window_mel(samples, self.config, full_window)
        positions = mel.shape[1] // FRAMES_PER_STEP
        tail = {name: kept[:, positions // TAIL_STRIDE :] for name, kept in self._silence.items()}
        tail_encoded = tail.pop("encoded")
        last = self.config["encoder_layers"]
        names = ["encoded" if layer == last else f"layer_{layer}" for layer in layers]
        outputs = self._session.run({"mel": mel[None], **tail}, sorted({"encoded", *names}))
        chosen = np.empty((steps, len(names), self.config["d_model"]), np.float32)
        for index, name in enumerate(names):
            chosen[:, index] = outputs[name][0, :steps]
        return Encoding(chosen, np.concatenate([outputs["encoded"][0], tail_encoded[0]]), steps)


def window_mel(samples: Samples, config: Mapping[str, Any], full_window: bool) -> tuple[Floats, int]:
    """The mel with its padding, and how many of the encoder's steps are audio."""
    mel = log_mel(samples, config["num_mel_bins"])
    steps, positions = mel.shape[1] // FRAMES_PER_STEP, config["max_source_positions"]
    if not full_window:
        positions = min(positions, steps + to_frames(PADDING_S) // FRAMES_PER_STEP)
    padding = positions * FRAMES_PER_STEP - mel.shape[1]
    return np.pad(mel, [(0, 0), (0, padding)], constant_values=SILENCE), steps


def encode_silence(session: Session, config: Mapping[str, Any]) -> Tensors:
    """Every few frames of a silent window, counted back from the last, which marks the window's end."""
    parts = [f"{part}{layer}" for layer in range(config["encoder_layers"]) for part in "kv"]
    frames = config["max_source_positions"] * FRAMES_PER_STEP
    inputs = {f"tail_{part}": np.zeros((1, 0, config["d_model"]), np.float32) for part in parts}
    inputs["mel"] = np.full((1, config["num_mel_bins"], frames), SILENCE, np.float32)
    outputs = session.run(inputs, ["encoded", *(f"own_{part}" for part in parts)])
    return {
        name.replace("own_", "tail_"): np.ascontiguousarray(values[:, ::-TAIL_STRIDE][:, ::-1])
        for name, values in outputs.items()
    }
