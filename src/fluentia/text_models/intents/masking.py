"""Pre-training's inputs: `[CLS] words [SEP] phonemes`, with whole words masked on either side."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch.utils.data import Dataset

from fluentia.text.lexicon import PHONEMES, common_words, pronounce
from fluentia.text_models.intents.mishearing import Mishearer
from fluentia.text_models.intents.optimiser import IGNORED
from fluentia.text_models.intents.options import PretrainingOptions
from fluentia.text_models.intents.vocabulary import Sentences, Vocabulary

Ids = NDArray[np.int64]
Words = Sequence[str]

PHONEME_MASK = len(PHONEMES)
_USUAL_RATE = 0.15
# Rows for WSA stay unmasked: with a whole side hidden, there would be nothing to compare.
_ALIGNMENT_SHARE = 0.25
_MOST_TOKENS = 256

_LENGTH_BANDS = 8
_WORST_ERROR_RATE = 0.5
_FOREIGN_WORD_CHANCE = 0.15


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


class Batch(NamedTuple):
    pairs: Pairs
    clean: Sentences | None = None
    misheard: Sentences | None = None


class PretrainingBatches(Dataset[Batch]):
    """A batch for each step. Its sentences are of like length, so that length does not give WSA away."""

    def __init__(
        self, sentences: Sequence[Words], vocabulary: Vocabulary, options: PretrainingOptions
    ) -> None:
        self._sentences = sorted(sentences, key=lambda words: sum(len(pronounce(word)) for word in words))
        self._vocabulary, self._options = vocabulary, options
        self._random = Random()
        self._mishearer = Mishearer(self._random)
        self._any_words = list(common_words())
        self.masker = Masker(
            vocabulary, {word for words in sentences for word in words}, options, self._random
        )

    def __len__(self) -> int:
        return self._options.steps

    def __getitem__(self, step: int) -> Batch:
        random, count = self._random, len(self._sentences)
        random.seed(f"{self._options.seed} {step}")
        middle, reach = random.randrange(count), max(count // (2 * _LENGTH_BANDS), self._options.batch_size)
        band = self._sentences[max(middle - reach, 0) : middle + reach]
        sentences = random.choices(band, k=self._options.batch_size)
        pairs = self.masker.pairs(sentences)
        if self._options.objective != "joint+meaning":
            return Batch(pairs)
        clean = [self._widened(words) for words in sentences[::2]]
        misheard = [self._mishearer.mishear(words, random.uniform(0, _WORST_ERROR_RATE)) for words in clean]
        return Batch(pairs, self._vocabulary.encode(clean), self._vocabulary.encode(misheard))

    def _widened(self, words: Words) -> tuple[str, ...]:
        """With words from the whole lexicon, whose meaning would otherwise fade on a narrow corpus."""
        chance, choice = self._random.random, self._random.choice
        return tuple(choice(self._any_words) if chance() < _FOREIGN_WORD_CHANCE else word for word in words)
