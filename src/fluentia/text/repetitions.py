"""What a speaker says again: words and short phrases twice running, or one phrase over and over."""

from collections.abc import Sequence

import numpy as np

from fluentia.text.numerals import is_number_word

LONGEST_REPEAT_WORDS = 3

_REACH_LETTERS = 400  # half a minute of speech
_COPY_COST = 8  # letters


def find_repetitions(words: Sequence[str], language: str = "en") -> list[range]:
    """The index ranges that repeat the one to three words just before them, in order and disjoint.

    `words` are lower-case spoken words. "i i i want" has two repetitions, and "i want i want to" has one.
    Numbers alone ("two two seven") are not disfluent, and are left out.
    """
    words = list(words)
    repetitions = []
    start = 1
    while start < len(words):
        length = _repeat_length(words, start, language)
        if length:
            repetitions.append(range(start, start + length))
        start += length or 1
    return repetitions


def _repeat_length(words: list[str], start: int, language: str) -> int:
    for length in range(1, min(start, LONGEST_REPEAT_WORDS) + 1):
        phrase = words[start : start + length]
        if phrase == words[start - length : start] and not all(is_number_word(w, language) for w in phrase):
            return length
    return 0


def novelty(text: str) -> float:
    """From 0 to 1: the share of the letters that cannot be copied from those shortly before them.

    A sentence said six times has about a sixth. A letter that differs costs one, so the recogniser may
    spell each time a little differently. Starting a copy costs a few, so common words are not enough.
    """
    letters = np.array([ord(letter) for letter in text.casefold() if letter.isalnum()])
    earlier = np.r_[np.full(_REACH_LETTERS, -1), letters]
    steps = np.arange(_REACH_LETTERS)
    # The cheapest account of the letters so far, and the cheapest that copies from each distance back.
    best, copying = 0, np.full(_REACH_LETTERS, _COPY_COST)
    for at, letter in enumerate(letters.tolist()):
        copying = np.minimum(copying, best + _COPY_COST)
        copying = np.minimum.accumulate(copying - steps) + steps  # letters of the model are skipped
        extra = np.r_[copying[1:], copying[-1]] + 1
        copying = np.minimum(copying + (earlier[at : at + _REACH_LETTERS] != letter), extra)
        best = min(best + 1, int(copying.min()))
    return best / len(letters) if len(letters) else 1.0
