"""The options that may differ from one recording to the next."""

from dataclasses import dataclass
from numbers import Integral, Real

from fluentia.errors import UsageError
from fluentia.scoring.extractors.definition import Speaker

_LATEST_S = 1_000_000
_PAUSE_RANGE_S = (0.1, 5)  # the silence of a "p" or a "t" is nearly as long as the first


@dataclass(frozen=True)
class Selection:
    """Whom and what to score, how long an answer must be, and how long a listed pause. Times are seconds."""

    speaker: Speaker = "main"
    channel: int | None = None
    from_s: float | None = None
    to_s: float | None = None
    min_speech: float | None = None
    min_pause: float | None = None

    def __post_init__(self) -> None:
        if self.channel is not None and not (isinstance(self.channel, Integral) and self.channel >= 1):
            raise UsageError(f"expected a channel's number from 1, received {self.channel!r}")
        for at_s in (self.from_s, self.to_s, self.min_speech):
            if at_s is not None and not (isinstance(at_s, Real) and 0 <= at_s <= _LATEST_S):
                raise UsageError(f"expected a time from 0 to {_LATEST_S:,} seconds, received {at_s!r}")
        if self.to_s is not None and self.to_s <= (self.from_s or 0):
            raise UsageError(f"the part to score ends at {self.to_s:g} s, which is not after its start")
        least_s, (low, high) = self.min_pause, _PAUSE_RANGE_S
        if least_s is not None and not (isinstance(least_s, Real) and low <= least_s <= high):
            raise UsageError(
                f"expected a least pause of {low} to {high} seconds, such as 0.4, received {least_s!r}"
            )
