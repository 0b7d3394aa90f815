"""Pre-training's inputs: `[CLS] words [SEP] phonemes`, with whole words masked on either side."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fluentia.text.intents.descent import IGNORED
from fluentia.text.intents.lexicon import PHONEMES, pronounce
from fluentia.text.intents.options import PretrainingOptions
from fluentia.text.intents.vocabulary import Vocabulary

Ids = NDArray[np.int64]
Words = Sequence[str]

PHONEME_MASK = len(PHONEMES)
_USUAL_RATE = 0.15
# Rows for WSA stay unmasked: with a whole side hidden, there would be nothing to compare.
_ALIGNMENT_SHARE = 0.25
_MOST_TOKENS = 256


class Pairs(NamedTuple):
    """Places count along the flattened rows."""

    ids: Ids  # of word pieces, or of phonemes
    is_phoneme: NDArray[np.bool_]
    present: NDArray[np.bool_]
    word_places: Ids
    word_targets: Ids  # indexes into `Masker.pieces`
    phoneme_places: Ids
    phoneme_targets: Ids
    aligned: Ids  # 1 if the phonemes are this sentence's, 0 if another's, or IGNORED


class Masker:
    def __init__(
        self, vocabulary: Vocabulary, words: set[str], options: PretrainingOptions, random: Random
    ) -> None:
        self._vocabulary, self._random = vocabulary, random
        # Only the corpus's pieces are candidates: others are never right, and would all drift one way.
        self.pieces = sorted({piece for word in words for piece in vocabulary.pieces(word)})
        self._joint = options.objective != "words"
        self._one_side = self._joint and options.masking == "oneMod"
        self._rate = options.mask_rate or (1.0 if self._one_side else _USUAL_RATE)

    def pairs(self, sentences: Sequence[Words]) -> Pairs:
        shape = (len(sentences), _MOST_TOKENS)
        ids, targets = np.zeros(shape, np.int64), np.full(shape, IGNORED)
        is_phoneme, present = np.zeros(shape, np.bool_), np.zeros(shape, np.bool_)
        aligned = np.full(len(sentences), IGNORED)
        special = self._vocabulary.special
        for row, words in enumerate(sentences):
            sounded, word_rate, phoneme_rate = words if self._joint else (), self._rate, self._rate
            if self._joint and row < _ALIGNMENT_SHARE * len(sentences):
                sounded = words if self._random.random() < 0.5 else self._random.choice(sentences)
                word_rate = phoneme_rate = 0.0
                aligned[row] = sounded == words
            elif self._one_side:
                word_rate, phoneme_rate = self._random.choice(((self._rate, 0.0), (0.0, self._rate)))
            pieces = [self._vocabulary.pieces(word) for word in words]
            text = self._mask(pieces, word_rate, special.mask, self.pieces)
            sounds = self._mask(
                [pronounce(word) for word in sounded], phoneme_rate, PHONEME_MASK, range(PHONEME_MASK)
            )
            both = [(special.start, IGNORED), *text, (special.end, IGNORED), *sounds][:_MOST_TOKENS]
            ids[row, : len(both)], targets[row, : len(both)] = zip(*both, strict=True)
            is_phoneme[row, len(text) + 2 : len(both)] = True
            present[row, : len(both)] = True
        used = present.any(0)
        of_words = ((targets != IGNORED) & ~is_phoneme)[:, used]
        of_phonemes = ((targets != IGNORED) & is_phoneme)[:, used]
        return Pairs(
            ids.compress(used, axis=1),
            is_phoneme.compress(used, axis=1),
            present.compress(used, axis=1),
            np.flatnonzero(of_words),
            np.searchsorted(self.pieces, targets[:, used][of_words]),
            np.flatnonzero(of_phonemes),
            targets[:, used][of_phonemes],
            aligned,
        )

    def _mask(
        self, words: Sequence[Sequence[int]], rate: float, mask: int, others: Sequence[int]
    ) -> list[tuple[int, int]]:
        """Each token's input and target. Of the chosen words, 80% are masked, 10% random and 10% kept."""
        tokens: list[tuple[int, int]] = []
        for word in words:
            if self._random.random() >= rate:
                tokens += [(token, IGNORED) for token in word]
            elif (kind := self._random.random()) < 0.8:
                tokens += [(mask, token) for token in word]
            else:
                tokens += [(self._random.choice(others) if kind < 0.9 else token, token) for token in word]
        return tokens
