"""Repetitions, false starts and self-corrections: a pure function of a timeline, and of a reading if any.

Each has a first try, perhaps an editing term such as "sorry", and then a second try.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from fluentia.features.timeline import Repair, RepairKind, Timeline
from fluentia.text.inflection import are_forms_of_one_word, are_of_one_class
from fluentia.text.lexicon import common_words, pronounce
from fluentia.text.numerals import is_number_word
from fluentia.text.reading import Reading, is_abbreviation
from fluentia.text.spoken import spoken_words

_LONGEST_RETAKE, _LONGEST_CORRECTION = 40, 5  # words
_BREAK_S = 0.12
_SMALL_WORD_SHARE = 3e-4  # of speech. Such a word starts a longer one by chance, as in "in India"
_EDITING_TERMS = ((), ("sorry",), ("no",), ("i", "mean"), ("oh", "sorry"), ("no", "sorry"), ("oops",))
_SAID_TWICE_ON_PURPOSE = frozenset(
    "very really many much long had that bye no yes yeah okay please ha knock blah".split()  # noqa: SIM905
)
_DETERMINERS = frozenset({"a", "an", "the", "my", "your", "our", "their"})
_SUBJECTS = frozenset({"i", "he", "she", "we", "they"})
_NEVER_LAST = _DETERMINERS | _SUBJECTS | {"to", "of", "and", "because"}
_LISTING = frozenset({"and", "or", "but"})


@dataclass(frozen=True)
class _Token:
    text: str  # as spoken
    is_capital: bool
    ends_sentence: bool
    breaks: bool  # a mark or a gap follows
    is_cut: bool  # written with a hyphen or dots, as broken off
    is_extra: bool | None  # to the prompt; None without one


def find_repairs(
    timeline: Timeline, reading: Reading | None = None, retries: Sequence[Repair] = ()
) -> tuple[Repair, ...]:
    """In order, and with no overlap. What a prompt itself says twice is no repair.

    `retries` were found in the sounds alone. They count where the words show nothing.
    """
    words = timeline.words
    repairs = [
        Repair(words[first_try.start].start_s, words[first_try.stop - 1].end_s, kind)
        for first_try, kind in _first_tries(_tokens(timeline, reading), timeline.language)
    ]
    for found in (
        *retries,
        *(Repair(part.start_s, part.end_s, "false_start") for part in timeline.fragments),
    ):
        if not any(map(found.overlaps, repairs)):
            repairs.append(found)
    return tuple(sorted(repairs, key=lambda repair: repair.start_s))


def _tokens(timeline: Timeline, reading: Reading | None) -> list[_Token]:
    extras = (
        {word.heard_index for word in reading.extra_words} if reading and not reading.off_script else None
    )
    tokens = []
    for index, (word, following) in enumerate(zip_longest(timeline.words, timeline.words[1:])):
        is_cut = word.text.endswith(("-", "..", "…", "\N{EM DASH}"))
        tokens.append(
            _Token(
                " ".join(spoken_words(word.text, timeline.language)),
                word.text[0].isupper(),
                word.text.endswith(tuple(".?!。")) and not is_cut and not is_abbreviation(word.text),
                not word.text[-1].isalnum() or not following or following.start_s - word.end_s >= _BREAK_S,
                is_cut,
                None if extras is None else index in extras,
            )
        )
    return tokens


def _first_tries(tokens: Sequence[_Token], language: str) -> Iterator[tuple[range, RepairKind]]:
    """Repetitions first, since one may lie inside a longer correction's reach."""
    taken = [False] * len(tokens)
    terms = _EDITING_TERMS if language == "en" else ((),)
    texts = tuple(token.text for token in tokens)
    for judge, longest in ((_repetition, _LONGEST_RETAKE), (_correction, _LONGEST_CORRECTION)):
        for end in range(1, len(tokens)):
            for term in (term for term in terms if texts[end : end + len(term)] == term):
                again = end + len(term)
                for start in range(max(end - longest, 0), end) if again < len(tokens) else ():
                    if (judge is _repetition and texts[start] != texts[again]) or any(taken[start:end]):
                        continue
                    if kind := judge(tokens, range(start, end), again, language):
                        taken[start:end] = [True] * (end - start)
                        yield range(start, end), kind


def _repetition(tokens: Sequence[_Token], tried: range, again: int, language: str) -> RepairKind | None:
    first, second = tokens[tried.start : tried.stop], tokens[again : again + len(tried)]
    if [token.text for token in first] != [token.text for token in second]:
        return None
    if first[0].is_extra is not None:
        return "repetition" if sum(bool(one.is_extra) for one in (*first, *second)) > len(first) / 2 else None
    if len(first) < 3 and all(
        is_number_word(word, language) for token in first for word in token.text.split()
    ):
        return None
    if len(first) == 1 and (language != "en" or first[0].text in _SAID_TWICE_ON_PURPOSE):
        return None  # "nous nous" and 谢谢 are right
    # "We went to the shop. The shop was shut."
    is_whole = not tried.start or tokens[tried.start - 1].breaks
    opens_another = first[-1].ends_sentence and second[0].is_capital and not second[-1].ends_sentence
    return None if opens_another and len(first) < 3 and not is_whole else "repetition"


def _correction(tokens: Sequence[_Token], tried: range, again: int, language: str) -> RepairKind | None:
    first, second = tokens[tried.start : tried.stop], tokens[again : again + 2 * _LONGEST_CORRECTION]
    shared = next(
        (at for at, pair in enumerate(zip(first, second, strict=False)) if pair[0].text != pair[1].text), None
    )
    if shared is None or len(first) - shared > 2 or (not shared and len(first) > 1):
        return None
    wrong, right, last = first[shared].text, second[shared].text, first[-1]
    is_one_word = len(first) - shared == 1
    if last.is_extra is not None and not any(token.is_extra for token in (*first, *second[: shared + 1])):
        return None
    if language != "en":
        return "self_correction" if shared and last.is_extra else None
    if is_one_word and _is_broken_off(last, right):
        return "false_start"
    opens_clause = not tried.start or tokens[tried.start - 1].breaks
    # The recogniser may put a full stop at the break, but a new sentence would not start in mid-phrase.
    inner = first[:-1] if shared > 1 and not opens_clause else first
    if any(token.ends_sentence for token in inner) and last.is_extra is None:
        return None
    has_editing_term = again > tried.stop and last.breaks and tokens[again - 1].breaks
    is_marked = last.breaks or last.is_extra is not None
    if is_one_word and are_forms_of_one_word(wrong, right) and (is_marked or shared):
        return (
            "self_correction" if shared or last.is_extra or wrong not in ("had", "have", "is", "do") else None
        )
    if is_one_word and are_of_one_class(wrong, right) and (is_marked or wrong in _DETERMINERS):
        return "self_correction"
    if has_editing_term and (shared or tokens[again - 1].text != "no"):
        return "self_correction"
    if shared and is_marked and (last.text in _NEVER_LAST or last.is_cut):
        return "false_start"
    if last.is_extra is not None:
        return "self_correction" if shared or (last.is_extra and _sound_alike(wrong, right)) else None
    # "To the bank, to the shop", unless it is a list, or two clauses: "I like cats, I like dogs".
    rest, earlier = [token.text for token in second[shared:]], tokens[max(tried.start - 3, 0) : tried.start]
    is_list = first[0].text in (*rest[:4], *(token.text for token in earlier)) or _LISTING & {
        *rest[:3],
        first[0].text,
    }
    is_clause = opens_clause and first[0].text.partition("'")[0] in _SUBJECTS | {"you", "it", "no"}
    is_restart = last.breaks if is_one_word and shared else last.breaks and shared > 1
    return "self_correction" if is_restart and not (is_list or is_clause) else None


def _is_broken_off(token: _Token, whole: str) -> bool:
    """The recogniser writes the start of a word as a short word, or with a hyphen."""
    part, sounds = pronounce(token.text), pronounce(whole)
    if token.is_cut and whole.startswith(token.text):
        return True
    if not 1 < len(part) < len(sounds):
        return False
    if token.is_extra is not None:
        return token.is_extra and (
            sounds.startswith(part) or (part[0] == sounds[0] and len(part) < len(sounds) - 1)
        )
    return sounds.startswith(part) and common_words().get(token.text, 0) < _SMALL_WORD_SHARE


def _sound_alike(first: str, second: str) -> bool:
    one, other = set(pronounce(first)), set(pronounce(second))
    return 2 * len(one & other) >= max(len(one), len(other))
