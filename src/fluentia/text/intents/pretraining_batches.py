"""The batches of pre-training."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from torch.utils.data import Dataset

from fluentia.text.intents.lexicon import common_words, pronounce
from fluentia.text.intents.masking import Masker, Pairs
from fluentia.text.intents.mishearing import Mishearer, Words
from fluentia.text.intents.options import PretrainingOptions
from fluentia.text.intents.vocabulary import Sentences, Vocabulary

_LENGTH_BANDS = 8
_WORST_ERROR_RATE = 0.5
_FOREIGN_WORD_CHANCE = 0.15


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

    def _widened(self, words: Words) -> Words:
        """With words from the whole lexicon, whose meaning would otherwise fade on a narrow corpus."""
        chance, choice = self._random.random, self._random.choice
        return tuple(choice(self._any_words) if chance() < _FOREIGN_WORD_CHANCE else word for word in words)
