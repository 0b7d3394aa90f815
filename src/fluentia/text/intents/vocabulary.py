"""From words to an encoder's inputs."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from fluentia.text.intents.lexicon import PHONEMES, pronounce
from fluentia.text.intents.words import UNKNOWN

_MOST_PIECES = 6  # a word; with MOST_WORDS, this keeps within BERT's 512 positions


class SpecialIds(NamedTuple):
    start: int
    end: int
    mask: int
    unknown: int


class Sentences(NamedTuple):
    """Padded arrays, with a row for each sentence and a column for each token."""

    tokens: NDArray[np.int64]
    phonemes: NDArray[np.float32]  # how much of each phoneme the token's word has
    present: NDArray[np.bool_]
    starts_word: NDArray[np.bool_]


class Vocabulary:
    def __init__(self, tokenizer_json: str, special: SpecialIds) -> None:
        self.tokenizer_json, self.special = tokenizer_json, special
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_padding()
        self._known: dict[str, list[int]] = {}

    def pieces(self, word: str) -> list[int]:
        if (ids := self._known.get(word)) is None:
            # RoBERTa's tokens differ after a space.
            ids = [] if word == UNKNOWN else self._tokenizer.encode(f" {word}", add_special_tokens=False).ids
            ids = ids[:_MOST_PIECES] or [self.special.unknown]
            if len(self._known) < 2**16:
                self._known[word] = ids
        return ids

    def encode(self, sentences: Sequence[Sequence[str]]) -> Sentences:
        pieces = [[self.pieces(word) for word in words] for words in sentences]
        shape = (len(sentences), 2 + max(sum(map(len, row)) for row in pieces))
        tokens, phonemes = np.zeros(shape, np.int64), np.zeros((*shape, len(PHONEMES)), np.float32)
        present, starts_word = np.zeros(shape, np.bool_), np.zeros(shape, np.bool_)
        for row, words in enumerate(sentences):
            ids = [self.special.start]
            for word, its_pieces in zip(words, pieces[row], strict=True):
                starts_word[row, len(ids)] = True
                phonemes[row, len(ids) : len(ids) + len(its_pieces)] = _phoneme_weights(word)
                ids += its_pieces
            tokens[row, : len(ids) + 1] = [*ids, self.special.end]
            present[row, : len(ids) + 1] = True
        return Sentences(tokens, phonemes, present, starts_word)


@lru_cache(maxsize=2**16)
def _phoneme_weights(word: str) -> NDArray[np.float32]:
    """Counts over the root of their sum, so that long and short words give vectors of like length."""
    sounds = pronounce(word)
    counts = np.bincount(np.frombuffer(sounds, np.uint8), minlength=len(PHONEMES))
    return np.asarray(counts / max(len(sounds), 1) ** 0.5, np.float32)
