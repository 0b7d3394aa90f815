"""Extractors that put the segments' words and the silences on one timeline, and measure it."""

from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np

from fluentia.acoustic.activity import PAUSE_S
from fluentia.acoustic.activity.energy import Activity
from fluentia.acoustic.activity.segments import Segment
from fluentia.acoustic.whisper.recogniser import NON_SPEECH_LIMIT, Transcription
from fluentia.audio import FRAME_S, Mask
from fluentia.audio.masks import gaps, spans, to_frames
from fluentia.features.measures import measure
from fluentia.features.timeline import Filler, Pause, Timeline, Word, joined
from fluentia.scoring.extractors.definition import FrontEndSettings, NoSpeechError, extractor, resource
from fluentia.text_models.punctuation import Punctuator

_SENTENCE_ENDS = tuple(".?!。？！؟।")  # noqa: RUF001


@dataclass(frozen=True)
class SegmentTimelines:
    """Each runs to the next one's start, so no pause between them goes uncounted."""

    by_segment: dict[int, Timeline]  # by the segment's index; one with no speech in it has none
    other_sound_s: float  # loud enough to be speech, but was not

    @property
    def whole(self) -> Timeline:
        return joined(list(self.by_segment.values()))


@dataclass(frozen=True)
class Measures:
    whole: dict[str, float]
    by_segment: list[dict[str, float]]


@resource
def punctuator(settings: FrontEndSettings, language: str) -> Punctuator | None:
    return Punctuator(threads=1) if language == "en" and "words" in settings.extractors else None


@extractor("timeline", 1)
def place_on_timeline(
    segment: list[Segment],
    words: list[Transcription],
    activity: Activity,
    nuclei: Mask,
    punctuator: Punctuator | None,
    settings: FrontEndSettings,
    language: str,
) -> SegmentTimelines:
    speech, kept = activity.speech.copy(), []
    for index, transcription in enumerate(words):
        if transcription.has_words or transcription.fillers:
            kept.append(index)
        else:
            speech[segment[index].start : segment[index].end] = False
    other_sound_s = int(np.count_nonzero(activity.speech & ~speech)) * FRAME_S
    _require_words([words[index] for index in kept], other_sound_s)
    silences = [(start, end) for start, end in gaps(speech) if end - start >= to_frames(PAUSE_S)]
    edges = [segment[index].start for index in kept] + [spans(speech)[-1][1]]
    pitch_hz = np.where(activity.voiced & speech, activity.contours.pitch_hz, np.float32(np.nan))
    timelines = []
    for index, (start, end) in zip(kept, pairwise(edges), strict=True):
        said, fillers = _in_recording_time(words[index], segment[index])
        timelines.append(
            Timeline(
                *_seconds(start, end),
                tuple(Pause(*_seconds(*silence)) for silence in silences if start <= silence[0] < end),
                said,
                fillers,
                language,
                frozenset(w for w in said if w.text.endswith(_SENTENCE_ENDS) and not w.text.endswith("..")),
                tuple(((start + np.flatnonzero(nuclei[start:end] & speech[start:end])) * FRAME_S).tolist()),
                pitch_hz[start:end],
                transcribed="words" in settings.extractors,
            )
        )
    if punctuator:
        timelines = _with_positions(timelines, punctuator)
    return SegmentTimelines(dict(zip(kept, timelines, strict=True)), other_sound_s)


@extractor(
    "measures",
    1,
    features={
        "words_per_s": "log1p",
        "syllables_per_s": "log1p",
        "articulation_rate": "log1p",
        "acoustic_articulation_rate": "log1p",
        "phonation_ratio": "log1p",
        "hesitation_ratio": "log1p",
        "pauses_per_min": "log1p",
        "long_pauses_per_min": "log1p",
        "pause_mean_s": "log1p",
        "repetitions_per_min": "log1p",
        "fillers_per_min": "log1p",
        "pitch_range_semitones": "log1p",
        "recogniser_confidence": "log1p",
    },
)
def measure_timeline(timeline: SegmentTimelines) -> Measures:
    return Measures(measure(timeline.whole), list(map(measure, timeline.by_segment.values())))


def _require_words(transcriptions: list[Transcription], other_sound_s: float) -> None:
    # Given many segments of music, Whisper takes one for speech sooner or later.
    doubt_limit = NON_SPEECH_LIMIT / 2 if other_sound_s else NON_SPEECH_LIMIT
    if not any(one.has_words and one.non_speech <= doubt_limit for one in transcriptions):
        if any(one.fillers and not one.has_words for one in transcriptions):
            raise NoSpeechError("only a filler or a held sound, with no words")
        raise NoSpeechError("there is sound, such as music or noise, but no words")


def _with_positions(timelines: list[Timeline], punctuator: Punctuator) -> list[Timeline]:
    """Whisper's punctuation follows the pauses, so the clauses come from a model that sees only words."""
    whole = joined(timelines)
    if not whole.pauses:
        return timelines
    marks = punctuator.marks([word.text for word in whole.words])
    pauses = iter(whole.with_positions(dict(enumerate(map(bool, marks)))).pauses)
    return [replace(part, pauses=tuple(islice(pauses, len(part.pauses)))) for part in timelines]


def _seconds(start: int, end: int) -> tuple[float, float]:
    return round(start * FRAME_S, 2), round(end * FRAME_S, 2)


def _in_recording_time(
    transcription: Transcription, segment: Segment
) -> tuple[tuple[Word, ...], tuple[Filler, ...]]:
    def times(start: int, end: int) -> tuple[float, float]:
        return _seconds(int(segment.frames[start]), int(segment.frames[end - 1]) + 1)

    words = (Word(*times(word.start, word.end), word.text, word.confidence) for word in transcription.words)
    return tuple(words), tuple(Filler(*times(*span)) for span in transcription.fillers)
