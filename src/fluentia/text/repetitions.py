"""Words and short phrases that a speaker says twice running."""

from collections.abc import Sequence

from fluentia.text.numerals import is_number_word

LONGEST_REPEAT_WORDS = 3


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
