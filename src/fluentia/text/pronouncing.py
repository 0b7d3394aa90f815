"""The strings of phones that are right for a written English word."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice, product

from fluentia.text.lexicon import Sounds, pronounce, sounds_of
from fluentia.text.spelling import listed_ways

_MOST_WAYS = 8  # of one reading: a long number would have hundreds
_LONGEST_GUESS = 30  # phones
_SIBILANTS, _VOICELESS = sounds_of("S Z SH ZH CH JH"), sounds_of("P T K F TH")


def ways_to_sound(readings: Iterable[Sequence[str]]) -> tuple[Sounds, ...]:
    """For a word's accepted readings, each a few spoken words. What the lexicon lacks is guessed."""
    ways = (
        b"".join(parts)
        for spoken in readings
        for parts in islice(product(*(listed_sounds(word) or _guess(word) for word in spoken)), _MOST_WAYS)
    )
    return tuple(dict.fromkeys(filter(None, ways)))


def is_listed(readings: Iterable[Sequence[str]]) -> bool:
    """Whether it is known, and not guessed, how the likeliest reading sounds."""
    return all(map(listed_sounds, next(iter(readings))))


@lru_cache(maxsize=2**14)
def listed_sounds(word: str) -> tuple[Sounds, ...]:
    """The lexicon's ways for a spoken word, without stress."""
    if not _is_latin(word):
        return ()
    ways = [sounds_of(re.sub("[012]", "", " ".join(way))) for way in listed_ways(word)]
    if not ways and word.endswith("'s"):
        ways = [way + _possessive(way[-1]) for way in listed_sounds(word[:-2])]
    return tuple(dict.fromkeys(ways))


def _possessive(last: int) -> Sounds:
    return sounds_of("IH Z" if last in _SIBILANTS else "S" if last in _VOICELESS else "Z")


def _guess(word: str) -> tuple[Sounds, ...]:
    return (pronounce(word)[:_LONGEST_GUESS],)


def _is_latin(word: str) -> bool:
    """The lexicon passes over the letters of other scripts, and would look up what is left."""
    return all(letter < "\N{LATIN SMALL LETTER TURNED A}" for letter in word)
