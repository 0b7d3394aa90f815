"""The sounds that a reader may make for each written English word."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product, zip_longest

from fluentia.text.lexicon import plain_letters, pronunciations, sound_out
from fluentia.text.passage import written_words

MOST_WAYS = 16

Phones = tuple[str, ...]  # ARPAbet. A vowel ends in its stress: 1, 2, or 0 for none


@dataclass(frozen=True)
class WordSounds:
    """A written word, and its accepted pronunciations, the likeliest first.

    `ways` is empty if there is no sensible guess, as for a word in another script.
    """

    text: str
    ways: tuple[Phones, ...]
    guessed: bool  # some part is not in the lexicon, so a reader who differs may well be right
    token_index: int


def expected_sounds(tokens: Sequence[str]) -> list[WordSounds]:
    """An entry for each written word. For `prompt.split()`, they are those of a reading's `alignment`."""
    return [
        WordSounds(word.text, *_sounds_of_forms(word.ways), word.token_index)
        for word in written_words(tokens, "en")
    ]


@lru_cache(maxsize=2**14)
def _sounds_of_forms(forms: tuple[tuple[str, ...], ...]) -> tuple[tuple[Phones, ...], bool]:
    guessed = any(not pronunciations(word) for form in forms for word in form)
    ways: dict[Phones, Phones] = {}
    # In turns, so that every spoken form has one pronunciation before any has two.
    for turn in zip_longest(*(islice(_say(form), MOST_WAYS) for form in forms)):
        for way in filter(None, turn):
            ways.setdefault(tuple(phone.rstrip("012") for phone in way), way)
    return tuple(ways.values())[:MOST_WAYS], guessed


def _say(form: tuple[str, ...]) -> Iterator[Phones]:
    for parts in product(*(pronunciations(word) or _guess(word) for word in form)):
        yield tuple(phone for part in parts for phone in part)


def _guess(word: str) -> tuple[Phones, ...]:
    phones = sound_out(plain_letters(word).replace("'", ""))
    stresses = iter("1" + "0" * len(phones))
    way = tuple(phone + next(stresses) if re.match("[AEIOU]", phone) else phone for phone in phones)
    return (way,) if way else ()
