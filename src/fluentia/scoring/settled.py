"""The segments of a growing recording that were finished before it grew, and need not be heard again.

Levels are relative to the whole recording, so more of it can move the edge of an earlier sound by a frame.
Such a segment keeps the edges that it was heard with.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fluentia.acoustic.activity.energy import Activity
from fluentia.acoustic.activity.segments import Segment
from fluentia.audio import Mask
from fluentia.audio.masks import spans
from fluentia.scoring.extractors.definition import NoSpeechError

Parts = list[dict[str, Any]]  # a segment's results, or those of the parts that it was cut into

_MOST_SHIFT = 3  # frames, of any edge


class Settled(NamedTuple):
    segment: Segment
    speech: Mask  # over its span
    parts: Parts


def without_open_end(activity: Activity, planned: Sequence[Segment]) -> tuple[Activity, Sequence[Segment]]:
    """A last segment whose margin reaches past the end is still being spoken."""
    *others, last = planned
    if last.frames[-1] < len(activity.speech):
        return activity, planned
    if not others:
        raise NoSpeechError("no segment is finished yet")
    return replace(activity, speech=activity.speech & (np.arange(len(activity.speech)) < last.start)), others


def settle(activity: Activity, segment: Segment, parts: Parts) -> Settled:
    return Settled(segment, activity.speech[_span(segment)], parts)


def resume(
    activity: Activity, planned: Sequence[Segment], earlier: Sequence[Settled]
) -> tuple[Activity, list[Segment], dict[int, Parts]]:
    """The speech and the plan with the settled segments in them, and those segments' results by index."""
    speech, segments, known = activity.speech.copy(), list(planned), {}
    for index, segment in enumerate(planned):
        if old := next((old for old in earlier if _is_same(old, segment, activity.speech)), None):
            speech[_span(old.segment)] = old.speech
            *others, last = old.parts
            segments[index] = replace(old.segment, end=segment.end)
            known[index] = [*others, last | {"segment": replace(last["segment"], end=segment.end)}]
    return replace(activity, speech=speech), segments, known


def _is_same(old: Settled, segment: Segment, speech: Mask) -> bool:
    if any(abs(old.segment.frames[end] - segment.frames[end]) > _MOST_SHIFT for end in (0, -1)):
        return False
    return all(end - start <= _MOST_SHIFT for start, end in spans(speech[_span(old.segment)] != old.speech))


def _span(segment: Segment) -> slice:
    return slice(max(int(segment.frames[0]), 0), int(segment.frames[-1]) + 1)
