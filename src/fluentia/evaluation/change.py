"""Whether a speaker, or a class, has changed: between like tasks only, and beyond the noise.

docs/class.md gives the method.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean
from typing import Literal

from fluentia.data.roster import Entry, Roster
from fluentia.tables.cells import header_words

Verdict = Literal["higher", "lower", "unclear"]

_Z_90, _Z_95 = NormalDist().inv_cdf(0.95), NormalDist().inv_cdf(0.975)
_LEAST_SHARE = 0.02  # of the scale; another room or phone moves a score as much
_FEWEST_FOR_A_CLASS = 6  # of fewer, all moving one way can be chance

Cells = Mapping[tuple[str, Hashable], Sequence[Entry]]  # by period and task


@dataclass(frozen=True)
class Change:
    """Of the score, from the period `first` to the period `last`."""

    first: str
    last: str
    difference: float
    noise: float  # chance gives a larger difference one time in twenty
    verdict: Verdict


@dataclass(frozen=True)
class ClassChange:
    first: str
    last: str
    difference: float  # the speakers' mean
    higher: int
    lower: int
    speakers: int
    verdict: Verdict


def speaker_changes(roster: Roster) -> dict[str, Change]:
    """For each speaker who did one task in two periods."""
    if not roster.periods.is_ordered:
        return {}
    places = {name: at for at, name in enumerate(roster.periods.names)}
    cells = {name: _cells(entries) for name, entries in roster.speakers.items()}
    variance = _variance_between_takes(cells.values())
    changes = {name: _change(own, places, variance, roster.scale) for name, own in cells.items()}
    return {name: change for name, change in changes.items() if change}


def class_change(changes: Iterable[Change], scale: tuple[float, float]) -> ClassChange | None:
    """By a sign test, over the two periods that most speakers have."""
    by_periods = defaultdict(list)
    for change in changes:
        by_periods[change.first, change.last].append(change.difference)
    periods = max(by_periods, key=lambda pair: len(by_periods[pair]), default=None)
    if periods is None or len(differences := by_periods[periods]) < _FEWEST_FOR_A_CLASS:
        return None
    higher, lower = sum(one > 0 for one in differences), sum(one < 0 for one in differences)
    mean = fmean(differences)
    is_clear = (
        abs(higher - lower) - 1 > _Z_95 * math.sqrt(higher + lower)
        and mean * (higher - lower) > 0
        and abs(mean) > _LEAST_SHARE * (scale[1] - scale[0])
    )
    return ClassChange(*periods, mean, higher, lower, len(differences), _verdict(mean, is_clear))


def task_of(entry: Entry) -> Hashable:
    """What two recordings must share to be compared."""
    made_by = entry.answer.made_by
    scorer = tuple(made_by[name] for name in ("model", "language", "fast", "calibrated"))
    return (
        tuple(header_words(entry.answer.prompt.casefold())),
        tuple(header_words(entry.task.casefold())),
        scorer,
    )


def _cells(entries: Iterable[Entry]) -> Cells:
    cells = defaultdict(list)
    for entry in entries:
        answer = entry.answer
        if entry.period and answer.counts and answer.interval and not answer.few_words:
            cells[entry.period, task_of(entry)].append(entry)
    return cells


def _scores(entries: Iterable[Entry]) -> list[float]:
    return [entry.answer.score for entry in entries if entry.answer.score is not None]


def _variance_between_takes(speakers: Iterable[Cells]) -> float:
    """How much one speaker's takes of one task in one period differ, pooled over the class."""
    squares, freedom = 0.0, 0
    for scores in (_scores(entries) for cells in speakers for entries in cells.values()):
        mean = fmean(scores)
        squares += sum((score - mean) ** 2 for score in scores)
        freedom += len(scores) - 1
    return squares / freedom if freedom else 0.0


def _variance_of_mean(entries: Sequence[Entry], least: float) -> float:
    """An interval's longer side counts, since the end of the scale may cut the other."""
    variances = [
        max((max(score - interval[0], interval[1] - score) / _Z_90) ** 2, least)
        for entry in entries
        if (score := entry.answer.score) is not None and (interval := entry.answer.interval)
    ]
    return sum(variances) / len(variances) ** 2


def _change(
    cells: Cells, places: Mapping[str, int], least: float, scale: tuple[float, float]
) -> Change | None:
    periods_of = defaultdict(list)
    for period, task in cells:  # in order of time
        periods_of[task].append(period)
    spans = [(periods[0], periods[-1]) for periods in periods_of.values() if periods[1:]]
    if not spans:
        return None
    first, last = max(spans, key=lambda span: (places[span[1]], -places[span[0]]))
    # Task by task, so that doing more of an easy task is no progress.
    pairs = [
        _alike(cells[first, task], cells[last, task])
        for task, periods in periods_of.items()
        if first in periods and last in periods
    ]
    difference = fmean(fmean(_scores(after)) - fmean(_scores(before)) for before, after in pairs)
    variance = sum(_variance_of_mean(entries, least) for pair in pairs for entries in pair) / len(pairs) ** 2
    noise = max(_Z_95 * math.sqrt(variance), _LEAST_SHARE * (scale[1] - scale[0]))
    is_clear = abs(difference) > noise and _level_difference(pairs) * difference >= 0
    return Change(first, last, difference, noise, _verdict(difference, is_clear))


def _alike(before: Sequence[Entry], after: Sequence[Entry]) -> tuple[Sequence[Entry], Sequence[Entry]]:
    """One sentence scores higher than a whole answer, so whole answers are compared where both have one."""
    long_before, long_after = (
        [entry for entry in entries if entry.answer.level] for entries in (before, after)
    )
    return (long_before, long_after) if long_before and long_after else (before, after)


def _level_difference(pairs: Iterable[tuple[Sequence[Entry], Sequence[Entry]]]) -> float:
    total = 0.0
    for pair in pairs:
        before, after = ([entry.answer.level for entry in entries if entry.answer.level] for entries in pair)
        total += fmean(after) - fmean(before) if before and after else 0
    return total


def _verdict(difference: float, is_clear: bool) -> Verdict:
    return "unclear" if not is_clear else "higher" if difference > 0 else "lower"
