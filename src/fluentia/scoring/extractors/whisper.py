"""Extractors that use Whisper: its encoder's frames, their summary, and the words."""

from dataclasses import dataclass

import numpy as np

from fluentia.acoustic.activity.energy import Activity
from fluentia.acoustic.activity.segments import Segment, halve
from fluentia.acoustic.activity.vowels import held_vowels
from fluentia.acoustic.phones import head
from fluentia.acoustic.whisper.backends import Backend
from fluentia.acoustic.whisper.decoder import Decoding
from fluentia.acoustic.whisper.encoder import FRAMES_PER_STEP, Encodes, Encoding, lower_depth
from fluentia.acoustic.whisper.recogniser import Recogniser, Transcription
from fluentia.audio import Floats, Mask, Samples
from fluentia.audio.masks import to_frames
from fluentia.errors import UsageError
from fluentia.scoring.extractors.definition import FrontEndSettings, Resegment, extractor, resource
from fluentia.scoring.heads import SpeechDomain
from fluentia.text.languages import recogniser_for

_SHORTEST_TO_HALVE_S = 5
_LONGEST_SKIP_S = 1.8  # a slow learner's longest word is shorter
_SHORTEST_REPEAT_S = 2.5
_SURELY_NOT = 0.85  # speech, as Whisper's probability: no use in decoding again


@dataclass(frozen=True)
class Encoders:
    """A network knows one encoder's vectors, so in another language that runs beside the recogniser's."""

    for_words: Encodes
    for_model: Encodes


@dataclass(frozen=True)
class Frames:
    """One segment through the encoder. It is large, and freed when the segment's extractors have run."""

    samples: Samples  # as the encoder got them
    speech: Mask  # for each 10 ms of those
    encoding: Encoding  # for the decoder
    layers: Floats  # (steps, the model's layers, width)

    @property
    def spoken(self) -> Floats:
        return self.layers[self.speech[::FRAMES_PER_STEP][: len(self.layers)]]


@resource
def encoders(backend: Backend, settings: FrontEndSettings, language: str) -> Encoders:
    asr = recogniser_for(language, settings.asr)
    for_words = backend.encoder(asr)
    for_model = backend.encoder(settings.asr) if asr != settings.asr and settings.layers else for_words
    top = for_model.config["encoder_layers"]
    if not set(settings.layers) <= set(range(1, top + 1)):
        raise UsageError(f"{settings.asr} has no encoder layers {list(settings.layers)}")
    if "coarse_summary" in settings.extractors and min(settings.layers, default=0) != lower_depth(top):
        raise UsageError(f"a coarse summary of {settings.asr} must start at layer {lower_depth(top)}")
    return Encoders(for_words, for_model)


@resource
def recogniser(backend: Backend, settings: FrontEndSettings, language: str) -> Recogniser:
    return Recogniser(backend.decoder(recogniser_for(language, settings.asr), language))


# Version 2 of these two runs on signed weights, which `FrontEnd` asks of the back end.
@extractor("frames", 2, scope="segment")
@extractor("frames", 1, scope="segment")
def encode(segment: Segment, activity: Activity, encoders: Encoders, settings: FrontEndSettings) -> Frames:
    # A features-only model names no layers, but its phones come from some.
    return _encode(
        segment, activity, encoders, head.LAYERS if "phones" in settings.extractors else settings.layers
    )


@extractor("lower_frames", 2, scope="segment", gives="frames")
@extractor("lower_frames", 1, scope="segment", gives="frames")
def encode_lower_layers(
    segment: Segment, activity: Activity, encoders: Encoders, settings: FrontEndSettings
) -> Frames:
    """The model's first layer alone. Those above it run only if the decoder is asked."""
    return _encode(segment, activity, encoders, settings.layers[:1])


@extractor("summary", 1, scope="segment", is_summary=True)
def summarise(frames: Frames) -> Floats:
    return pooled(frames.spoken)


@extractor("coarse_summary", 1, scope="segment", is_summary=True)
def summarise_coarsely(frames: Frames, encoders: Encoders, settings: FrontEndSettings) -> Floats:
    """The layers above the first run on few steps, which is quick and gives no words."""
    return pooled(encoders.for_model.encode_coarsely(frames.spoken[:, 0], settings.layers))


@extractor("words", 1, scope="segment")
def transcribe(
    segment: Segment,
    frames: Frames,
    decoding: Decoding,
    activity: Activity,
    nuclei: Mask,
    encoders: Encoders,
    recogniser: Recogniser,
) -> Transcription:
    return _transcribe(segment, frames, decoding, activity, nuclei, encoders, recogniser)


@extractor("words", 2, scope="segment")
def transcribe_all(
    segment: Segment,
    frames: Frames,
    decoding: Decoding,
    activity: Activity,
    nuclei: Mask,
    encoders: Encoders,
    recogniser: Recogniser,
) -> Transcription:
    """Also tries again where Whisper passed over some speech, and gives a number all of its spoken words."""
    transcription = _transcribe(
        segment, frames, decoding, activity, nuclei, encoders, recogniser, whole_numbers=True
    )
    if transcription.skipped_s > _LONGEST_SKIP_S:
        _retry_in_halves(segment, activity, transcription)
    # The detector took it for speech. Whisper takes a phrase for music if it holds that phrase twice.
    is_wordless = not (transcription.has_words or transcription.fillers)
    if is_wordless and len(segment.frames) > to_frames(_SHORTEST_REPEAT_S):
        raise Resegment(halve(segment, activity))
    return transcription


@extractor("speech_check", 1, scope="segment", gives="words")
def check_for_words(
    segment: Segment,
    frames: Frames,
    activity: Activity,
    head_summary: Floats,
    domain: SpeechDomain | None,
    recogniser: Recogniser,
) -> Transcription:
    """Writes none. The decoder is asked only whether a sound unlike the training speech is speech."""
    held = held_vowels(segment.pick(activity.contours.bands), frames.speech)
    in_domain = domain is not None and domain.includes(head_summary)
    verdict = recogniser.detect_words(frames.encoding, frames.speech, held, known_speech=in_domain)
    if not verdict.has_words:
        _retry_in_halves(segment, activity, verdict)
    return verdict


def _transcribe(
    segment: Segment,
    frames: Frames,
    decoding: Decoding,
    activity: Activity,
    nuclei: Mask,
    encoders: Encoders,
    recogniser: Recogniser,
    *,
    whole_numbers: bool = False,
) -> Transcription:
    held = held_vowels(segment.pick(activity.contours.bands), frames.speech)
    transcription = recogniser.transcribe(decoding, frames.speech, held, whole_numbers=whole_numbers)
    # Whisper can skip a clause or go round in circles, and takes a repeated phrase for music.
    expected = int(np.count_nonzero(segment.pick(nuclei)))
    if transcription.looped or not 0.55 * expected <= transcription.syllables <= 1.8 * expected:
        _retry_in_halves(segment, activity, transcription)
    if transcription.looped:
        whole_window = recogniser.decode(encoders.for_words.encode(frames.samples, full_window=True))
        return recogniser.transcribe(whole_window, frames.speech, held, whole_numbers=whole_numbers)
    return transcription


def _encode(segment: Segment, activity: Activity, encoders: Encoders, layers: tuple[int, ...]) -> Frames:
    samples, speech = (
        segment.samples(activity.samples, activity.speech, activity.gain),
        segment.pick(activity.speech),
    )
    shared = encoders.for_model is encoders.for_words
    encoding = encoders.for_words.encode(samples, layers=layers if shared else ())
    own = encoding if shared else encoders.for_model.encode(samples, layers=layers)
    return Frames(samples, speech, encoding, own.layers)


def pooled(layers: Floats) -> Floats:
    """Each layer's mean and spread over the speech."""
    standard = head.standardised(layers)
    return np.concatenate([standard.mean(axis=0).ravel(), standard.std(axis=0).ravel()])


def _retry_in_halves(segment: Segment, activity: Activity, doubtful: Transcription) -> None:
    if len(segment.frames) > to_frames(_SHORTEST_TO_HALVE_S) and doubtful.non_speech < _SURELY_NOT:
        raise Resegment(halve(segment, activity))
