"""The figures that a report gives: the level, and the score or the teacher's mark."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from fluentia.data.answers import LEVELS, Answer, Interval
from fluentia.data.roster import Entry, Roster
from fluentia.raters.levels import levels_for, nearest_level, parse_level


@dataclass(frozen=True)
class Measure:
    name: str
    scale: Interval
    levels: tuple[str, ...] = ()  # if the teacher marks in CEFR levels

    @property
    def title(self) -> str:
        return f"{self.name}, {self.scale[0]:g} to {self.scale[1]:g}"

    @property
    def is_level(self) -> bool:
        return self.name == "Level"

    def value(self, answer: Answer) -> float | None:
        return answer.level if self.is_level else answer.score

    def interval(self, answer: Answer) -> Interval | None:
        return answer.level_interval if self.is_level else answer.interval

    def mean(self, entries: Iterable[Entry]) -> float | None:
        """Without the flagged attempts."""
        return mean_of(self.value(entry.answer) for entry in entries if entry.answer.counts)

    def label(self, value: float | None) -> str:
        """With its CEFR level, where there are such."""
        shown = self.show(value)
        return (
            f"{nearest_level(value, self.levels)} ({shown})" if self.levels and value is not None else shown
        )

    def show(self, value: float | None, sign: str = "") -> str:
        """To about a hundredth of the scale."""
        width = self.scale[1] - self.scale[0]
        decimals = 0 if width >= 50 else 1 if width > 2 else 2
        return "–" if value is None else format(value, f"{sign}z.{decimals}f").replace("-", "−")


def measures_of(roster: Roster) -> list[Measure]:
    """The one that leads comes first: a teacher's mark, or else the level if most speakers have one."""
    level, entries = Measure("Level", LEVELS), roster.entries
    is_calibrated = any(entry.answer.made_by["calibrated"] for entry in entries)
    bands = [parse_level(entry.answer.meaning) for entry in entries if entry.answer.meaning]
    is_cefr = is_calibrated and bands and None not in bands
    levels = levels_for([band or 0 for band in bands], roster.scale) if is_cefr else ()
    score = Measure("Mark" if is_calibrated else "Fluency", roster.scale, levels)
    with_level, with_score = (
        sum(measure.mean(own) is not None for own in roster.speakers.values()) for measure in (level, score)
    )
    if not with_level:
        return [score]
    return [level, score] if 2 * with_level > with_score and not is_calibrated else [score, level]


def mean_of(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def words_per_minute(entries: Iterable[Entry]) -> float | None:
    """Pooled over time."""
    timed = [
        (answer.word_count, answer.duration_s)
        for entry in entries
        if (answer := entry.answer).counts and answer.word_count is not None and answer.duration_s
    ]
    return 60 * sum(words for words, _ in timed) / sum(seconds for _, seconds in timed) if timed else None
