"""CEFR levels as an ordered scale, and the score that a cell holds, as a level or as a number."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from fluentia.tables import parse_number

LevelScale = tuple[str, str]  # the lowest and the highest level

# Fixed, so that a model and the ratings that judge it agree, whichever levels each file happens to hold.
LEVEL_SCORES = {"pre-A1": 0.0} | {
    f"{name}{plus}": score + step
    for score, name in enumerate(("A1", "A2", "B1", "B2", "C1", "C2"), start=1)
    for plus, step in (("", 0.0), ("+", 0.5))
}
A1_TO_C2 = (LEVEL_SCORES["A1"], LEVEL_SCORES["C2"])

_SUFFIX_STEPS = {"": 0.0, "+": 0.5, "plus": 0.5, ".1": 0.0, ".2": 0.5, "-": -0.25}
_LEVEL = re.compile(r"([abc][12])(\+|plus|\.[12]|-|)")
_BELOW_A1 = re.compile(r"(?:pr[eé]-?|below|<)a1|a0")
_TWO_LEVELS = re.compile(r"([abc][12]\+?)[/-]([abc][12]\+?)")
# Cyrillic keyboards give letters that look the same, and word processors other dashes.
_LOOKALIKES = str.maketrans("авс–—−\N{HYPHEN},", "abc----.", " ")
# A form's choice, such as "4 - fluent" or "B1 (threshold)". "3 - maybe 4" ends in a second score.
_LABELLED = re.compile(r"(.{1,8}?)(?:\s+[-–—]\s*|[-–—.]\s+|\s*[:=(]\s*)[^\W\d_].*[^\d)+]\)?", re.DOTALL)


@lru_cache(maxsize=1024)
def parse_level(text: str) -> float | None:
    """The number behind a level, or None. B2.2 is B2+, B1- is a low B1, and A2/B1 lies between the two."""
    name = unicodedata.normalize("NFKC", text).casefold().translate(_LOOKALIKES).removeprefix("cefr")
    if _BELOW_A1.fullmatch(name):
        return LEVEL_SCORES["pre-A1"]
    if level := _LEVEL.fullmatch(name):
        return LEVEL_SCORES[level[1].upper()] + _SUFFIX_STEPS[level[2]]
    if pair := _TWO_LEVELS.fullmatch(name):
        first, second = (LEVEL_SCORES[part.upper()] for part in pair.groups())
        return (first + second) / 2 if abs(first - second) <= 1 else None
    return None


def parse_score(cell: str) -> tuple[float, bool] | None:
    """The score in a cell and whether it is a level, or None."""
    labelled = _LABELLED.fullmatch(cell)
    for text in (cell, labelled[1].strip()) if labelled else (cell,):
        if (number := parse_number(text)) is not None:
            return number, False
        if (level := parse_level(text)) is not None:
            return level, True
    return None


def levels_for(scores: Sequence[float], scale: tuple[float, float] | None) -> tuple[str, ...]:
    """The levels of `scale`, or else A1 to C2 and any beyond that were given. Plus levels only if used."""
    low, high = scale or (min(math.floor(min(scores)), A1_TO_C2[0]), A1_TO_C2[1])
    high = high if scale or max(scores) <= high else LEVEL_SCORES["C2+"]
    has_plus = any(score % 1 == 0.5 for score in (*scores, low, high))
    return tuple(
        name for name, score in LEVEL_SCORES.items() if low <= score <= high and (has_plus or score % 1 == 0)
    )


def span_of(levels: Iterable[str]) -> LevelScale:
    """A1 to C2, stretched to any of `levels` that lie beyond."""
    known = sorted({"A1", "C2", *levels} & LEVEL_SCORES.keys(), key=LEVEL_SCORES.__getitem__)
    return known[0], known[-1]


def level_bands(levels: Sequence[str]) -> dict[str, float]:
    """The lowest score that counts as each level: halfway up from the level below."""
    scores = [LEVEL_SCORES[name] for name in levels]
    return {name: (scores[max(at - 1, 0)] + scores[at]) / 2 for at, name in enumerate(levels)}


def nearest_level(score: float, levels: Sequence[str]) -> str:
    """A score halfway between two levels gets the higher, whatever a fit's rounding error."""
    reached = [name for name, lowest in level_bands(levels).items() if round(score, 6) >= lowest]
    return reached[-1] if reached else levels[0]


def name_score(score: float, levels: Sequence[str]) -> str:
    """A score for people: "3.20", or on a scale of levels "B1 (3.20)"."""
    return f"{nearest_level(score, levels)} ({score:.2f})" if levels else f"{score:z.2f}"


def describe_scale(scale: Sequence[float], levels: Sequence[str] = ()) -> str:
    """A scale for people: "1 to 5", or "A1 to C2 (CEFR levels, counted 1 to 6)"."""
    numbers = f"{scale[0]:g} to {scale[1]:g}"
    return f"{levels[0]} to {levels[-1]} (CEFR levels, counted {numbers})" if levels else numbers
