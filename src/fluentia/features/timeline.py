"""What was said, and when. Times are seconds from the start of the recording."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

PAUSE_S = 0.25
LONG_PAUSE_S = 0.5

PausePosition = Literal["mid_clause", "boundary"]


@dataclass(frozen=True)
class Span:
    start_s: float
    end_s: float

    @property
    def duration_s(self) -> float:
        return round(self.end_s - self.start_s, 3)


@dataclass(frozen=True)
class Pause(Span):
    """A silence of `PAUSE_S` or more, with speech on both sides."""

    position: PausePosition | None = None  # None where the clauses are not known


@dataclass(frozen=True)
class Filler(Span):
    """A filled pause: uh, um."""


@dataclass(frozen=True)
class Word(Span):
    text: str  # as the recogniser wrote it, with its punctuation
    confidence: float


@dataclass(frozen=True)
class Timeline(Span):
    """From the first sound of speech to the last. No word or filler overlaps a pause."""

    pauses: tuple[Pause, ...] = ()
    words: tuple[Word, ...] = ()
    fillers: tuple[Filler, ...] = ()
    language: str = "en"

    def words_before_pauses(self) -> list[int]:
        """For each pause, the index of the last word before it, or -1."""
        ends_s = [word.end_s for word in self.words]
        return [bisect_left(ends_s, pause.start_s + PAUSE_S / 2) - 1 for pause in self.pauses]


def joined(parts: Sequence[Timeline]) -> Timeline:
    """One timeline from several that follow each other."""
    return Timeline(
        parts[0].start_s,
        parts[-1].end_s,
        tuple(pause for part in parts for pause in part.pauses),
        tuple(word for part in parts for word in part.words),
        tuple(filler for part in parts for filler in part.fillers),
        parts[0].language,
    )
