"""Whisper's decoder: greedy tokens, each with its probability and its attention over the audio."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from fluentia.audio import Floats
from fluentia.onnx_session import Session, Tensors
from fluentia.speech.checkpoint import read_config
from fluentia.speech.encoder import Encoding
from fluentia.speech.vocabulary import Vocabulary


@dataclass(frozen=True)
class Decoding:
    tokens: list[int]
    log_probabilities: Floats  # of each token, and of the end
    attention: Floats  # (heads, tokens + 1, steps): row i is where the decoder listened to choose token i
    filler_probabilities: Floats  # of an "uh" or "um" in place of each token, and of the end
    non_speech: float  # the probability that Whisper would give no text, or a sound's caption
    finished: bool  # False if the tokens ran out, which means a loop

    def first(self, count: int) -> "Decoding":
        return replace(
            self,
            tokens=self.tokens[:count],
            log_probabilities=self.log_probabilities[: count + 1],
            attention=self.attention[:, : count + 1],
            filler_probabilities=self.filler_probabilities[: count + 1],
        )


class Decodes(Protocol):
    vocabulary: Vocabulary

    def decode(self, encoding: Encoding, budget: int) -> Decoding:
        """At most `budget` tokens. With none, it still says whether this is speech."""


class Decoder:
    def __init__(self, folder: Path, language: str, *, threads: int | None = None) -> None:
        self._config = read_config(folder)
        self.vocabulary = Vocabulary(folder, self._config, language)
        self._session = Session(folder / "decoder.onnx", threads=threads)

    def decode(self, encoding: Encoding, budget: int) -> Decoding:
        state, vocabulary = self._start(encoding), self.vocabulary
        logits, attention = self._step(vocabulary.prefix, state)
        no_speech = np.exp(_log_softmax(logits[0])[vocabulary.no_speech])
        caption = np.exp(_log_softmax(logits[-1])[vocabulary.wordless]).sum()
        non_speech = float(no_speech + (1 - no_speech) * caption)
        tokens: list[int] = []
        log_probabilities, filler_probabilities, rows = [], [], []
        while True:
            allowed = _log_softmax(np.where(vocabulary.banned, -np.inf, logits[-1]))
            token = int(allowed.argmax())
            log_probabilities.append(allowed[token])
            filler_probabilities.append(np.exp(allowed[vocabulary.fillers]).sum())
            rows.append(attention[-1, :, : encoding.steps])
            if token == vocabulary.end or len(tokens) >= budget:
                break
            tokens.append(token)
            logits, attention = self._step([token], state)
        return Decoding(
            tokens,
            np.array(log_probabilities),
            np.stack(rows, axis=1),
            np.array(filler_probabilities),
            non_speech,
            finished=token == vocabulary.end,
        )

    def _start(self, encoding: Encoding) -> Tensors:
        heads, width = self._config["decoder_attention_heads"], self._config["d_model"]
        window = encoding.window()
        state = {"audio": window, "audio_transposed": np.ascontiguousarray(window.T)}
        for layer in range(self._config["decoder_layers"]):
            state[f"text_k{layer}"] = np.zeros((1, heads, width // heads, 0), np.float32)
            state[f"text_v{layer}"] = np.zeros((1, heads, 0, width // heads), np.float32)
        return state

    def _step(self, tokens: Sequence[int], state: Tensors) -> tuple[Floats, Floats]:
        """Feed tokens, and grow the caches in `state`."""
        past = state["text_v0"].shape[2]
        inputs = {
            "tokens": np.array([tokens], np.int64),
            "positions": past + np.arange(len(tokens), dtype=np.int64)[None],
            "mask": np.triu(np.full((len(tokens), past + len(tokens)), -1e9, np.float32), past + 1),
        }
        outputs = self._session.run(inputs | state)
        logits, attention = outputs.pop("logits")[0], outputs.pop("attention")[0]
        state.update({name.removeprefix("next_"): cache for name, cache in outputs.items()})
        return logits, attention


def _log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max()
    return np.asarray(shifted - np.log(np.exp(shifted).sum()))
