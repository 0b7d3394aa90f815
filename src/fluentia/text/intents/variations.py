"""The endless stream of varied examples that fine-tuning learns from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random

from fluentia.text.intents.examples import Example, Phrase
from fluentia.text.intents.lexicon import common_words
from fluentia.text.intents.mishearing import Mishearer
from fluentia.text.intents.words import MOST_WORDS

_UNRELATED_FILE = Path(__file__).with_name("data") / "unrelated.txt"
_UNRELATED_SHARE = 0.25
_SWAP_CHANCE, _RARE_WORDS_CHANCE = 0.3, 0.4
_BATCHES_SORTED_TOGETHER = 4  # by length, since padding costs as much as words do


def unrelated_examples() -> list[Example]:
    """Everyday sentences that stand for whatever else a learner may say."""
    return [
        Example.from_text(line, None) for line in _UNRELATED_FILE.read_text(encoding="utf-8").splitlines()
    ]


class Variations:
    """Examples with other examples' slot values, and with simulated recognition errors."""

    def __init__(
        self, examples: Sequence[Example], unrelated: Sequence[Example], mishearing: float, seed: int
    ) -> None:
        self._random = Random(seed)
        self._mishearer, self._mishearing = Mishearer(self._random), mishearing
        self._examples, self._unrelated = self._endless(examples), self._endless(unrelated)
        self._unrelated_share = _UNRELATED_SHARE if unrelated else 0.0
        self._any_words = list(common_words())
        self._values = defaultdict(list)
        for example in examples:
            for phrase in example.phrases:
                self._values[example.intent, phrase.slot].append(phrase)

    def batches(self, size: int) -> Iterator[list[Example]]:
        count = size * _BATCHES_SORTED_TOGETHER
        unrelated = round(count * self._unrelated_share)
        while True:
            drawn = [*islice(self._examples, count - unrelated), *islice(self._unrelated, unrelated)]
            varied = sorted(map(self._vary, drawn), key=lambda example: len(example.words))
            for batch in self._random.sample(range(_BATCHES_SORTED_TOGETHER), _BATCHES_SORTED_TOGETHER):
                yield varied[batch * size : (batch + 1) * size]

    def _endless(self, examples: Sequence[Example]) -> Iterator[Example]:
        while examples:
            yield from self._random.sample(examples, len(examples))

    def _vary(self, example: Example) -> Example:
        rate = self._random.uniform(0, 2 * self._mishearing)  # some answers are heard well, and some badly
        phrases = (
            Phrase(self._mishearer.mishear(self._reworded(phrase, example.intent), rate), phrase.slot)
            for phrase in example.phrases
        )
        varied = Example(tuple(phrases), example.intent)
        return varied if len(varied.words) <= MOST_WORDS else example

    def _reworded(self, phrase: Phrase, intent: str | None) -> tuple[str, ...]:
        random = self._random
        if phrase.slot is not None and random.random() < _SWAP_CHANCE:
            return random.choice(self._values[intent, phrase.slot]).words
        if intent is None and random.random() < _RARE_WORDS_CHANCE:
            # Or any answer with a name in it would pass for one of the examples.
            at = random.randint(1, len(phrase.words))
            rare = random.choices(self._any_words, k=random.randint(1, 4))
            return (*phrase.words[:at], *rare, *phrase.words[at:])
        return phrase.words
