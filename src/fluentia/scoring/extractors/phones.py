"""Extractors that use the phone model: English sounds, the words checked against them, and their measures."""

import numpy as np

from fluentia.acoustic.activity.energy import Activity
from fluentia.acoustic.activity.segments import Segment, as_segment
from fluentia.acoustic.phones.alignment import Aligner, Expected
from fluentia.acoustic.phones.goodness import CUES, place
from fluentia.acoustic.phones.head import ASR, LAYERS, PhoneHead, Posteriorgram
from fluentia.acoustic.phones.model import load_phone_model
from fluentia.acoustic.whisper.decoder import Decoding
from fluentia.acoustic.whisper.encoder import FRAMES_PER_STEP, STEP_S
from fluentia.acoustic.whisper.recogniser import Recogniser, TimedWord, Transcription
from fluentia.audio import FRAME_S, FRAME_SAMPLES, Mask
from fluentia.core.files import StrPath
from fluentia.errors import UsageError
from fluentia.scoring.extractors.definition import FrontEndSettings, Task, extractor, resource
from fluentia.scoring.extractors.timeline import recording_clock
from fluentia.scoring.extractors.whisper import Encoders, Frames, transcribe_all
from fluentia.scoring.heads import Transform
from fluentia.scoring.verbatim import verbatim, ways_of

PHONE_EXTRACTORS = ("phones", "phone_measures")
PHONE_MEASURES: dict[str, Transform] = {
    "phone_confidence": "identity",
    "phone_entropy": "identity",
    "phones_per_s": "log1p",
    "unaccounted_phone_ratio": "identity",
}


@resource
def phone_head(settings: FrontEndSettings, language: str, phone_folder: StrPath | None) -> PhoneHead | None:
    if settings.asr != ASR or settings.layers not in ((), LAYERS):
        raise UsageError(f"the phone model needs the layers {list(LAYERS)} of {ASR}")
    return load_phone_model(phone_folder).head if language == "en" else None


@extractor("phones", 1, scope="segment")
def hear_phones(
    segment: Segment, frames: Frames, activity: Activity, task: Task, phone_head: PhoneHead | None
) -> Posteriorgram | None:
    if phone_head is None:
        return None
    steps = slice(0, len(frames.layers) * FRAMES_PER_STEP, FRAMES_PER_STEP)
    times_s = recording_clock(activity, task)(0) + segment.frames[steps] * FRAME_S
    return phone_head.posteriorgram(frames.layers, frames.speech[steps].copy(), times_s.round(2))


@extractor("words", 3, scope="segment")
def transcribe_verbatim(
    segment: Segment,
    frames: Frames,
    decoding: Decoding,
    activity: Activity,
    nuclei: Mask,
    encoders: Encoders,
    recogniser: Recogniser,
    phones: Posteriorgram | None,
) -> Transcription:
    """Also puts back what Whisper tidied away, and takes out what it made up."""

    def listen(steps: range) -> list[TimedWord]:
        first, end = (step * FRAMES_PER_STEP * FRAME_SAMPLES for step in (steps.start, steps.stop))
        encoding = encoders.for_words.encode(as_segment(frames.samples[first:end]))
        everywhere = np.ones(encoding.steps * FRAMES_PER_STEP, bool)
        return recogniser.transcribe(recogniser.decode(encoding), everywhere, ~everywhere).words

    transcription = transcribe_all(segment, frames, decoding, activity, nuclei, encoders, recogniser)
    return transcription if phones is None else verbatim(transcription, phones, frames.speech, listen)


@extractor("phone_measures", 1, scope="segment", features=PHONE_MEASURES)
def measure_phones(words: Transcription, phones: Posteriorgram | None) -> dict[str, float]:
    """The transcript stands in for a prompt. docs/features.md defines each measure."""
    if phones is None:
        return {}
    aligner = Aligner(phones)
    count = len(aligner.sounds(range(len(phones))))
    confidence, entropy, unaccounted = 0.0, 1.0, count
    if aligned := list(
        filter(None, aligner.align([Expected(ways) for ways in ways_of(words.words) if ways]))
    ):
        placed = place(aligned, aligner, phones)
        confidence = float(np.exp(placed.cues[:, CUES.index("posterior")]).mean())
        entropy, unaccounted = float(placed.cues[:, CUES.index("entropy")].mean()), len(placed.unaccounted)
    rate = count / (max(int(np.count_nonzero(phones.speech)), 1) * STEP_S)
    return dict(zip(PHONE_MEASURES, (confidence, entropy, rate, unaccounted / max(count, 1)), strict=True))
