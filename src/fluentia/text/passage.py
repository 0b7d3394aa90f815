"""A prompt or a transcript as a list of written words, each with the words that are said for it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

from fluentia.text.one_script import in_one_script
from fluentia.text.shorthand import other_ways, ways_of_a_date
from fluentia.text.spelling import plain_spelling
from fluentia.text.spoken import spoken_words, ways_to_say

_UNSPACED_SCRIPTS = (
    "CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN",
)  # fmt: skip
_SCALES = frozenset({"hundred", "thousand", "million", "billion", "trillion"})
_DASHES = re.compile("(?<=\N{EM DASH})|(?<=--)(?!-)")  # often set without spaces, yet between two words


@dataclass(frozen=True)
class WrittenWord:
    """A word as a teacher would count it: "1984" and "well-known" are one each, as is a Chinese character."""

    text: str
    token_index: int
    ways: tuple[tuple[str, ...], ...]  # the accepted readings, the likeliest first
    is_tied: bool = False  # each of its ways goes with the next word's way of the same index

    @property
    def spoken(self) -> tuple[str, ...]:
        return self.ways[0]


def written_words(tokens: Iterable[str], language: str) -> list[WrittenWord]:
    """The words in some tokens, leaving out whatever is not said aloud."""
    pieces = [
        (token_index, piece)
        for token_index, token in enumerate(tokens)
        for part in _DASHES.sub(" ", token).split()
        for piece in _split_unspaced(part)
    ]
    words, texts = [], ["", *(text for _, text in pieces), ""]
    for (token_index, text), before, after in zip(pieces, texts, texts[2:], strict=False):
        forms = [text, *other_ways(text, before, after)] if language == "en" else [text]
        ways = [
            tuple(piece for word in way for piece in _split_unspaced(word))
            for form in forms
            for way in ways_to_say(form, language)
        ]
        if ways[0]:
            ways += [("a", *way[1:]) for way in ways if _starts_with_one_of_a_scale(way)]
            words.append(WrittenWord(text, token_index, tuple(dict.fromkeys(ways))))
    words = _move_currency_after_scale(words)
    return _tie_dates(words) if language == "en" else words


def spoken_sequence(words: Iterable[WrittenWord]) -> list[str]:
    return [spoken for word in words for spoken in word.spoken]


def choose_readings(
    words: Sequence[WrittenWord], *, like: Sequence[WrittenWord], language: str
) -> list[WrittenWord]:
    """Read each word in the way that best fits another passage: 351 as digits, if that has them so."""
    other = [plain_spelling(word, language) for word in spoken_sequence(like)]
    other_words, other_pairs = set(other), set(pairwise(["", *other, ""]))

    def fit(way: Iterable[str], start: int, end: int) -> float:
        before = words[start - 1].spoken[-1] if start else ""
        after = words[end].spoken[0] if end < len(words) else ""
        phrase = [plain_spelling(word, language) for word in (before, *way, after)]
        found = [word in other_words for word in phrase[1:-1]]
        found += [pair in other_pairs for pair in pairwise(phrase)]
        return sum(found) / len(found)

    chosen: list[WrittenWord] = []
    while (start := len(chosen)) < len(words):
        group = words[start : (end := start + 1 + words[start].is_tied)]
        best, *others = zip(*(word.ways for word in group), strict=True)
        if others:
            best = max(best, *others, key=lambda ways: fit(chain(*ways), start, end))
        chosen += [replace(word, ways=(way,)) for word, way in zip(group, best, strict=True)]
    return chosen


def respelt(words: Sequence[WrittenWord], language: str) -> list[WrittenWord]:
    """With their spoken words in the one script in which that language is compared."""
    parts = iter(in_one_script(spoken_sequence(words), language))
    return [replace(word, ways=(tuple(chain(*islice(parts, len(word.spoken)))),)) for word in words]


def _tie_dates(words: list[WrittenWord]) -> list[WrittenWord]:
    """The date "May 5" may be said "the fifth of May"."""
    for index, pair in enumerate(pairwise(list(words))):
        is_free = not (index and words[index - 1].is_tied)
        if is_free and (ways := ways_of_a_date(pair[0].text, pair[1].text)):
            first, second = (tuple(tuple(spoken_words(way[at])) for way in ways) for at in (0, 1))
            words[index] = replace(pair[0], ways=first, is_tied=True)
            words[index + 1] = replace(pair[1], ways=second)
    return words


def _starts_with_one_of_a_scale(way: tuple[str, ...]) -> bool:
    return len(way) > 1 and way[0] == "one" and way[1] in _SCALES


def _move_currency_after_scale(words: list[WrittenWord]) -> list[WrittenWord]:
    """The amount "$5 million" is said "five million dollars"."""
    for index, (amount, scale) in enumerate(pairwise(words)):
        if re.search("[$€£][0-9]", amount.text) and scale.spoken[-1] in _SCALES and not scale.ways[1:]:
            currency = amount.spoken[-1].removesuffix("s") + "s"
            words[index] = replace(amount, ways=tuple(way[:-1] or way for way in amount.ways))
            words[index + 1] = replace(scale, ways=((*scale.spoken, currency),))
    return words


def _split_unspaced(text: str) -> list[str]:
    """Part each letter of a script without spaces, with its marks, from its neighbours."""
    if text.isascii():
        return [text]
    pieces: list[str] = []
    after_unspaced = False
    for character in text:
        is_unspaced = character.isalpha() and unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)
        if not pieces or is_unspaced or (after_unspaced and character.isalnum()):
            pieces.append(character)
            after_unspaced = is_unspaced
        else:
            pieces[-1] += character
    return pieces
