"""Whisper's decoder: greedy tokens, each with its probability and its attention over the audio."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from tokenizers import Tokenizer

from fluentia.acoustic.whisper.encoder import STEP_S, Encoding, read_config
from fluentia.audio import Floats
from fluentia.core.onnx_session import Session, Tensors
from fluentia.errors import ModelError, UsageError
from fluentia.text.languages import LANGUAGES, filler_words

# Whisper's training captions name sounds as "(music)", "[beep]", "*cough*" or "♪".
_CAPTION_MARKS = ("(", "[", "*", "♪", "♪♪", "♫", "¶", "¶¶")
_TOKENS_PER_S = {"en": 8, "other": 25}  # more than anyone speaks; some scripts take several tokens a letter
_MOST_TOKENS = 440  # the decoder has 448 positions


class Vocabulary:
    def __init__(self, folder: Path, config: Mapping[str, Any], language: str) -> None:
        self.language = language
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.end = self._special("endoftext")
        self.no_speech = self._special("notimestamps") - 1  # named nospeech or nocaptions, by the model
        captions = self._single_tokens(_CAPTION_MARKS)
        self.wordless = [*captions, self.end]  # as the first token
        self.banned = np.arange(config["vocab_size"]) > self.end
        self.banned[(config.get("suppress_tokens") or []) + captions] = True
        self.fillers = self._single_tokens(filler_words(language))
        self.prefix = self._prefix(bool(config.get("is_multilingual")))
        tokens = {code: self.tokenizer.token_to_id(f"<|{code}|>") for code in sorted(LANGUAGES)}
        self._languages = {
            code: token for code, token in tokens.items() if token and config.get("is_multilingual")
        }

    def languages(self, first_logits: Floats) -> dict[str, float]:
        """The probability of each, from the logits after the first token. An English-only model has none."""
        if not self._languages:
            return {}
        shares = np.exp(_log_softmax(first_logits[list(self._languages.values())]))
        return dict(zip(self._languages, shares.tolist(), strict=True))

    def budget(self, steps: int) -> int:
        """More tokens than this, for so much audio, are a loop."""
        tokens_per_s = _TOKENS_PER_S["en" if self.language == "en" else "other"]
        return min(round(steps * STEP_S * tokens_per_s) + 8, _MOST_TOKENS)

    def _prefix(self, multilingual: bool) -> list[int]:
        """The language is always stated, so that an accent is never taken for another language."""
        task = []
        if multilingual:
            if self.tokenizer.token_to_id(f"<|{self.language}|>") is None:
                raise UsageError(f"this Whisper model does not know the language {self.language!r}")
            task = [self._special(self.language), self._special("transcribe")]
        elif self.language != "en":
            raise UsageError(f"this Whisper model knows English only, not {self.language!r}")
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


@dataclass(frozen=True)
class Decoding:
    tokens: list[int]
    log_probabilities: Floats  # of each token, and of the end
    attention: Floats  # (heads, tokens + 1, steps): row i is where the decoder listened to choose token i
    filler_probabilities: Floats  # of an "uh" or "um" in place of each token, and of the end
    non_speech: float  # the probability that Whisper would give no text, or a sound's caption
    finished: bool  # False if the tokens ran out, which means a loop
    languages: Mapping[str, float] = field(default_factory=dict)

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
        languages = vocabulary.languages(logits[0])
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
            languages=languages,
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


def alignment_heads(config: Mapping[str, Any]) -> Sequence[Sequence[int]]:
    """The (layer, head) pairs whose attention follows the audio. If none is named, the upper half's."""
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    upper_half = [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]
    return list(config.get("alignment_heads", upper_half))
