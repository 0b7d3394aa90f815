"""Whisper's decoder: greedy tokens, each with its probability and its attention over the audio."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from fluentia.audio import Floats
from fluentia.errors import ModelError, UsageError
from fluentia.onnx_session import Session, Tensors
from fluentia.speech.encoder import STEP_S, Encoding
from fluentia.speech.languages import filler_words

# Whisper's training captions name sounds as "(music)", "[beep]", "*cough*" or "♪".
_CAPTION_MARKS = ("(", "[", "*", "♪", "♪♪", "♫", "¶", "¶¶")
_TOKENS_PER_S = {"en": 8, "other": 25}  # more than anyone speaks; some scripts take several tokens a letter
_MOST_TOKENS = 440  # the decoder has 448 positions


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


class Decoder:
    def __init__(self, folder: Path, language: str, *, threads: int | None = None) -> None:
        self._config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
        self._memory = Session(folder / "memory.onnx", threads=threads)
        self._session = Session(folder / "decoder.onnx", threads=threads)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._end = self._special("endoftext")
        self._no_speech = self._special("notimestamps") - 1  # named nospeech or nocaptions, by the model
        self._captions = self._single_tokens(_CAPTION_MARKS)
        self._banned = np.arange(self._config["vocab_size"]) > self._end
        self._banned[(self._config.get("suppress_tokens") or []) + self._captions] = True
        self._fillers = self._single_tokens(filler_words(language))
        self._prefix = self._prefix_for(language)
        self._tokens_per_s = _TOKENS_PER_S["en" if language == "en" else "other"]

    def decode(self, encoding: Encoding) -> Decoding:
        state = self._start(encoding)
        logits, attention = self._step(self._prefix, state)
        no_speech = np.exp(_log_softmax(logits[0])[self._no_speech])
        caption = np.exp(_log_softmax(logits[-1])[[*self._captions, self._end]]).sum()
        non_speech = float(no_speech + (1 - no_speech) * caption)
        tokens: list[int] = []
        log_probabilities, filler_probabilities, rows = [], [], []
        budget = min(round(encoding.steps * STEP_S * self._tokens_per_s) + 8, _MOST_TOKENS)
        while True:
            allowed = _log_softmax(np.where(self._banned, -np.inf, logits[-1]))
            token = int(allowed.argmax())
            log_probabilities.append(allowed[token])
            filler_probabilities.append(np.exp(allowed[self._fillers]).sum())
            rows.append(attention[:, -1, : encoding.steps])
            if token == self._end or len(tokens) >= budget:
                break
            tokens.append(token)
            logits, attention = self._step([token], state)
        return Decoding(
            tokens,
            np.array(log_probabilities),
            np.stack(rows, axis=1),
            np.array(filler_probabilities),
            non_speech,
            finished=token == self._end,
        )

    def _prefix_for(self, language: str) -> list[int]:
        """The language is always stated, so that an accent is never taken for another language."""
        task = []
        if self._config.get("is_multilingual"):
            if self.tokenizer.token_to_id(f"<|{language}|>") is None:
                raise UsageError(f"this Whisper model does not know the language {language!r}")
            task = [self._special(language), self._special("transcribe")]
        elif language != "en":
            raise UsageError(f"this Whisper model knows English only, not {language!r}")
        return [self._special("startoftranscript"), *task, self._special("notimestamps")]

    def _single_tokens(self, texts: Iterable[str]) -> list[int]:
        """The texts that are one token, at the start of a word, as they are or capitalised."""
        forms = {f" {form}" for text in texts for form in (text, text.title())}
        encoded = (self.tokenizer.encode(form, add_special_tokens=False).ids for form in forms)
        return sorted({tokens[0] for tokens in encoded if len(tokens) == 1})

    def _special(self, name: str) -> int:
        token = self.tokenizer.token_to_id(f"<|{name}|>")
        if token is None:
            raise ModelError(f"this Whisper model's tokenizer has no <|{name}|>")
        return token

    def _start(self, encoding: Encoding) -> Tensors:
        state = self._memory.run({"encoded": encoding.window})
        for layer in range(self._config["decoder_layers"]):
            state[f"text_k{layer}"] = state[f"audio_k{layer}"][:, :, :, :0]
            state[f"text_v{layer}"] = state[f"audio_v{layer}"][:, :, :0]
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
