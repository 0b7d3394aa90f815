"""A small CTC head on Whisper's encoder: how likely each phone is, every 20 ms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fluentia.audio import Floats, Mask
from fluentia.text.lexicon import PHONEMES

ASR, LAYERS = "openai/whisper-base.en", (3, 4, 5, 6)  # the frames that the head knows
BLANK = len(PHONEMES)  # CTC's "no new phone"
DILATIONS = (1, 2)
# Linear readings of a step, whose mean over a sentence or a word estimates the experts' score for it.
IMPRESSIONS = ("sentence_accuracy", "fluency", "word_accuracy")


@dataclass(frozen=True)
class Posteriorgram:
    """Small enough to keep, so that a prompt can be judged later without the audio."""

    log_posteriors: NDArray[np.float16]  # (steps, phones and the blank)
    impressions: NDArray[np.float16]  # (steps, IMPRESSIONS)
    speech: Mask
    times_s: NDArray[np.float64]  # where each step starts. Most of a long pause has no steps

    def __len__(self) -> int:
        return len(self.speech)

    def __getitem__(self, steps: slice) -> "Posteriorgram":
        return Posteriorgram(*(getattr(self, part.name)[steps] for part in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence["Posteriorgram"]) -> "Posteriorgram":
        columns: list[Any] = [
            np.concatenate([getattr(one, part.name) for one in parts]) for part in fields(cls)
        ]
        return cls(*columns)

    def step_at(self, time_s: float) -> int:
        return int(np.searchsorted(self.times_s, time_s))


class PhoneHead:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = {name: values.astype(np.float32) for name, values in weights.items()}

    def posteriorgram(self, layers: Floats, speech: Mask, times_s: NDArray[np.float64]) -> Posteriorgram:
        """`layers` is (steps, LAYERS, width)."""
        weights = self._weights
        first = side_by_side(layers) @ weights["first.weight"] + weights["first.bias"]
        hidden, impressions = np.split(first, [-len(IMPRESSIONS)], axis=1)
        for index, gap in enumerate(DILATIONS):
            padded = np.pad(np.maximum(hidden, 0), [(gap, gap), (0, 0)])
            around = np.concatenate([padded[at * gap :][: len(hidden)] for at in range(3)], axis=1)
            hidden = hidden + around @ weights[f"layers.{index}.weight"] + weights[f"layers.{index}.bias"]
        logits = np.maximum(hidden, 0) @ weights["last.weight"] + weights["last.bias"]
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return Posteriorgram(logits.astype(np.float16), impressions.astype(np.float16), speech, times_s)


def standardised(layers: Floats) -> Floats:
    """Each step of each layer, because a few are huge."""
    centred = layers - layers.mean(axis=-1, keepdims=True)
    spread = np.sqrt(np.einsum("slw,slw->sl", centred, centred) / layers.shape[-1])
    centred /= spread[..., None]
    return np.asarray(centred)


def side_by_side(layers: Floats) -> Floats:
    return standardised(layers).reshape(len(layers), -1)
