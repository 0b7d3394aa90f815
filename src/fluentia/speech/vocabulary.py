"""The tokens that matter when Whisper decodes one language."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from fluentia.errors import ModelError, UsageError
from fluentia.speech.encoder import STEP_S
from fluentia.speech.languages import filler_words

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
