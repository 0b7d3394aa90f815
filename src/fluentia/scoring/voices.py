"""The voices of a recording, and which of them is the learner's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fluentia.audio import FRAME_S
from fluentia.core.wording import counted
from fluentia.errors import UsageError
from fluentia.features.timeline import Span
from fluentia.scoring.extractors.definition import Speaker
from fluentia.text.reading import Reading

_AS_COMPLETE = (
    0.5  # of the best reading. A weak reader is recognised less well than the teacher who reads first
)


@dataclass(frozen=True)
class Voice:
    voice: int  # from 1, in the order in which they first speak
    scored: bool
    speech_s: float
    turns: tuple[Span, ...]  # each lasts until another voice speaks, with its own pauses


def parse_speaker(speaker: str | int) -> Speaker:
    name = str(speaker).strip().lower()
    if name in ("main", "all"):
        return "main" if name == "main" else "all"
    if not (name.isdecimal() and len(name) < 3 and int(name)):
        raise UsageError(f"expected a speaker of main, all, or a voice's number from 1, received {speaker!r}")
    return int(name)


def list_voices(labels: NDArray[np.int8], clock: Callable[[int], float]) -> tuple[Voice, ...]:
    """`labels` has each frame's voice, or 0."""
    frames = np.flatnonzero(labels)
    changes = [0, *(np.flatnonzero(np.diff(labels[frames])) + 1), len(frames)]
    turns: dict[int, list[Span]] = {}
    for first, end in pairwise(changes):
        span = Span(clock(frames[first]), clock(frames[end - 1] + 1))
        turns.setdefault(int(labels[frames[first]]), []).append(span)
    return tuple(
        Voice(number, False, round(int(np.count_nonzero(labels == number)) * FRAME_S, 2), tuple(own))
        for number, own in sorted(turns.items())
    )


def candidates(voices: Sequence[Voice], speaker: Speaker) -> list[int | None]:
    """The voices that may be the one asked for, the likeliest first. None stands for all the speech."""
    if speaker == "all" or not voices:
        return [None]
    ranked = sorted(voices, key=lambda voice: -voice.speech_s)
    return [voice.voice for voice in ranked if speaker in ("main", voice.voice)]


def too_few(voices: Sequence[Voice], speaker: Speaker) -> str:
    return f"there is no voice {speaker}: the recording has {counted(len(voices), 'voice')}"


def marked(voices: Sequence[Voice], number: int | None) -> tuple[Voice, ...]:
    return tuple(replace(voice, scored=number in (None, voice.voice)) for voice in voices)


def reader_among(readings: Sequence[Reading]) -> int:
    """The index of the first voice that reads the prompt about as fully as any does, or else 0."""
    read = [0 if reading.off_script else reading.completeness * reading.match for reading in readings]
    return next(index for index, share in enumerate(read) if share >= _AS_COMPLETE * max(read))
