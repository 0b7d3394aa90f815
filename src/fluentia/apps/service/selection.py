"""Whom and what to score, as a form or a stream's first message asks for it."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from numpy.typing import NDArray

from fluentia.errors import UsageError
from fluentia.scoring.assessment import Assessment
from fluentia.scoring.scorer import Scorer
from fluentia.scoring.selection import Selection

Value = TypeVar("Value")

SELECTION_FIELDS = ("speaker", "channel", "from", "from_s", "to", "to_s", "min_speech", "min_pause")

_LONGEST = 40  # characters of one value


def read_selection(scorer: Scorer, fields: Mapping[str, object]) -> Selection:
    """The scorer's own, but for the fields that are given. A number may come as text, as in a form."""
    return scorer.select(
        speaker=_value(fields, ("speaker",), str, "main, all or a voice's number"),
        channel=_value(fields, ("channel",), int, "a whole number"),
        from_s=_value(fields, ("from", "from_s"), float, "seconds, such as 12.5,"),
        to_s=_value(fields, ("to", "to_s"), float, "seconds, such as 12.5,"),
        min_speech=_value(fields, ("min_speech",), float, "seconds, such as 20,"),
        min_pause=_value(fields, ("min_pause",), float, "seconds, such as 0.4,"),
    )


def score_all(
    scorer: Scorer, samples: NDArray[Any], rate: int, *, text: str | None = None, language: str | None = None
) -> Assessment:
    """Score every voice of these mono samples, from end to end, whatever the scorer's own selection."""
    past_end_s = len(samples) / rate + 1
    return scorer.score(
        samples, rate, text=text, language=language, speaker="all", channel=1, from_s=0, to_s=past_end_s
    )


def _value(
    fields: Mapping[str, object], names: tuple[str, ...], kind: Callable[[str], Value], expected: str
) -> Value | None:
    for name in names:
        if fields.get(name) is None or not (text := str(fields[name]).strip()):
            continue
        try:
            if len(text) <= _LONGEST:
                return kind(text)
        except ValueError:
            pass
        raise UsageError(f"expected {expected} for `{name}`, received {text[:_LONGEST]!r}")
    return None
