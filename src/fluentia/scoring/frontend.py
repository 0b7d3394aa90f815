"""From samples to everything that a network may look at. Scoring and training both go through here."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise

import numpy as np

from fluentia.audio import FRAME_S, Floats, Mask, Samples
from fluentia.audio.activity import Activity, find_speech
from fluentia.audio.masks import gaps, spans, to_frames
from fluentia.audio.stretches import Stretch, halve, plan_stretches
from fluentia.audio.vowels import held_vowels, syllable_nuclei
from fluentia.cores import map_on_cores
from fluentia.errors import UsageError
from fluentia.features.clauses import with_positions
from fluentia.features.measures import measure, without_words
from fluentia.features.timeline import PAUSE_S, Filler, Pause, Span, Timeline, Word, joined
from fluentia.scoring.backends import Backend
from fluentia.scoring.familiarity import FamiliarSpeech
from fluentia.speech.checkpoint import lower_depth
from fluentia.speech.encoder import FRAMES_PER_STEP
from fluentia.speech.languages import recogniser_for
from fluentia.speech.recogniser import NON_SPEECH_LIMIT, Recogniser, Transcription
from fluentia.text.punctuation import Punctuator

# Raise it when a change to audio/, speech/ or features/ moves what a network is given.
FRONT_END_VERSION = 1
_SHORTEST_TO_HALVE_S = 5
_SURELY_NOT = 0.85  # speech, as Whisper's probability: no use in listening again


@dataclass(frozen=True)
class FrontEndSettings:
    asr: str  # a Whisper model's hub name, or a folder
    language: str
    layers: tuple[int, ...]  # the encoder layers in the acoustic summary, from 1
    version: int = FRONT_END_VERSION
    coarse: bool = False  # the layers above the first run on few steps, which gives no words


@dataclass(frozen=True)
class StretchInputs:
    span: Span  # with the pause that follows, so the stretches tile the answer
    features: dict[str, float]
    summary: Floats
    coarse_summary: Floats | None = None  # only for training a fast head


@dataclass(frozen=True)
class Analysis:
    timeline: Timeline
    features: dict[str, float]
    stretches: tuple[StretchInputs, ...]
    snr_db: float
    other_sound_s: float  # loud enough to be speech, but was not


@dataclass(frozen=True)
class NoSpeech:
    reason: str


@dataclass(frozen=True)
class _Heard:
    stretch: Stretch
    transcription: Transcription
    summary: Floats
    coarse_summary: Floats | None


class FrontEnd:
    """A `fast` one writes no words. It asks the decoder only whether an unfamiliar stretch is speech."""

    def __init__(
        self,
        settings: FrontEndSettings,
        backend: Backend,
        *,
        language: str | None = None,
        fast: bool = False,
        familiar: FamiliarSpeech | None = None,
        training: bool = False,
    ) -> None:
        self._layers, self._coarse = settings.layers, settings.coarse
        self._fast, self._familiar, self._training = fast, familiar, training
        self._language = language or settings.language
        self._stretches_at_once = backend.stretches_at_once
        asr = recogniser_for(self._language, settings.asr)
        self._recogniser = Recogniser(backend.decoder(asr, self._language))
        self._word_encoder = self._encoder = backend.encoder(asr)
        # A network knows one encoder's vectors, so in another language it runs beside the recogniser's.
        if asr != settings.asr and self._layers:
            self._encoder = backend.encoder(settings.asr)
        top = self._encoder.config["encoder_layers"]
        if not set(self._layers) <= set(range(1, top + 1)):
            raise UsageError(f"{settings.asr} has no encoder layers {list(self._layers)}")
        if (self._coarse or training) and min(self._layers, default=0) != lower_depth(top):
            raise UsageError(f"a coarse summary of {settings.asr} must start at layer {lower_depth(top)}")
        self._punctuator = Punctuator(threads=1) if self._language == "en" and not fast else None

    def analyse(self, samples: Samples) -> Analysis | NoSpeech:
        activity = find_speech(samples)
        if activity is None:
            silent = len(samples) == 0 or np.ptp(samples) < 1e-3
            return NoSpeech(
                "no speech: the recording is silent" if silent else "no speech: only noise or a tone"
            )
        speech = activity.speech.copy()
        nuclei = syllable_nuclei(activity.contours.bands, speech)
        hear = partial(self._hear, recording=samples, activity=activity, nuclei=nuclei)
        heard = []
        for parts in map_on_cores(hear, plan_stretches(activity), threads=self._stretches_at_once):
            for part in parts:
                if part.transcription.has_words or part.transcription.fillers:
                    heard.append(part)
                else:
                    speech[part.stretch.start : part.stretch.end] = False
        other_sound_s = int(np.count_nonzero(activity.speech & ~speech)) * FRAME_S
        # Given many stretches of music, Whisper takes one for speech sooner or later.
        doubt_limit = NON_SPEECH_LIMIT / 2 if other_sound_s else NON_SPEECH_LIMIT
        if not any(
            part.transcription.has_words and part.transcription.non_speech <= doubt_limit for part in heard
        ):
            if any(part.transcription.fillers and not part.transcription.has_words for part in heard):
                return NoSpeech("no speech: only a filler or a held sound, with no words")
            return NoSpeech("no speech: there is sound, such as music or noise, but no words")

        def features_of(timeline: Timeline) -> dict[str, float]:
            frames = slice(to_frames(timeline.start_s), to_frames(timeline.end_s))
            pitch_hz = activity.contours.pitch_hz[frames][activity.voiced[frames] & speech[frames]]
            features = measure(timeline, pitch_hz, int(np.count_nonzero(nuclei[frames] & speech[frames])))
            return without_words(features) if self._fast else features

        timelines = self._with_positions(_timelines(heard, speech, self._language))
        stretches = tuple(
            StretchInputs(
                Span(timeline.start_s, timeline.end_s),
                features_of(timeline),
                part.summary,
                part.coarse_summary,
            )
            for part, timeline in zip(heard, timelines, strict=True)
        )
        whole = joined(timelines)
        return Analysis(whole, features_of(whole), stretches, activity.snr_db, other_sound_s)

    def _with_positions(self, timelines: list[Timeline]) -> list[Timeline]:
        """Whisper's punctuation follows the pauses, so the clauses come from a model that sees only words."""
        whole = joined(timelines)
        if self._punctuator is None or not whole.pauses:
            return timelines
        marks = self._punctuator.marks([word.text for word in whole.words])
        pauses = iter(with_positions(whole, dict(enumerate(map(bool, marks)))).pauses)
        return [replace(part, pauses=tuple(islice(pauses, len(part.pauses)))) for part in timelines]

    def _hear(self, stretch: Stretch, recording: Samples, activity: Activity, nuclei: Mask) -> list[_Heard]:
        samples = stretch.samples(recording, activity.speech)
        speech = stretch.pick(activity.speech)
        held = held_vowels(stretch.pick(activity.contours.bands), speech)
        own = self._encoder is self._word_encoder
        layers = self._layers[:1] if self._coarse else self._layers
        encoding = self._word_encoder.encode(samples, layers=layers if own else ())
        summarised = encoding if own else self._encoder.encode(samples, layers=layers)
        spoken = summarised.layers[speech[::FRAMES_PER_STEP][: summarised.steps]]
        summary = self._coarse_summary(spoken) if self._coarse else _summarise(spoken)
        if self._fast:
            is_familiar = self._familiar is not None and self._familiar.includes(summary)
            transcription = self._recogniser.skim(encoding, speech, held, known_speech=is_familiar)
            doubtful = not transcription.has_words
        else:
            transcription = self._recogniser.transcribe(encoding, speech, held)
            # Whisper can skip a clause or go round in circles, and takes a repeated phrase for music.
            expected = int(np.count_nonzero(stretch.pick(nuclei)))
            in_range = 0.55 * expected <= transcription.syllables <= 1.8 * expected
            doubtful = transcription.looped or not in_range
        if (
            doubtful
            and len(speech) > to_frames(_SHORTEST_TO_HALVE_S)
            and transcription.non_speech < _SURELY_NOT
        ):
            halves = halve(stretch, activity)
            return [part for half in halves for part in self._hear(half, recording, activity, nuclei)]
        if transcription.looped:
            whole_window = self._word_encoder.encode(samples, full_window=True)
            transcription = self._recogniser.transcribe(whole_window, speech, held)
        return [
            _Heard(stretch, transcription, summary, self._coarse_summary(spoken) if self._training else None)
        ]

    def _coarse_summary(self, spoken: Floats) -> Floats:
        return _summarise(self._encoder.encode_coarsely(spoken[:, 0], self._layers))


def _timelines(heard: list[_Heard], speech: Mask, language: str) -> list[Timeline]:
    """Each stretch's timeline runs to the next one's start, so no pause between them goes uncounted."""
    silences = [(start, end) for start, end in gaps(speech) if end - start >= to_frames(PAUSE_S)]
    edges = [part.stretch.start for part in heard] + [spans(speech)[-1][1]]
    timelines = []
    for part, (start, end) in zip(heard, pairwise(edges), strict=True):
        pauses = tuple(Pause(*_seconds(*silence)) for silence in silences if start <= silence[0] < end)
        words, fillers = _place(part.transcription, part.stretch)
        timelines.append(Timeline(*_seconds(start, end), pauses, words, fillers, language))
    return timelines


def _summarise(layers: Floats) -> Floats:
    """Each layer's mean and spread over the speech. Steps are standardised first, because a few are huge."""
    standard = (layers - layers.mean(axis=-1, keepdims=True)) / layers.std(axis=-1, keepdims=True)
    return np.concatenate([standard.mean(axis=0).ravel(), standard.std(axis=0).ravel()])


def _seconds(start: int, end: int) -> tuple[float, float]:
    return round(start * FRAME_S, 2), round(end * FRAME_S, 2)


def _place(transcription: Transcription, stretch: Stretch) -> tuple[tuple[Word, ...], tuple[Filler, ...]]:
    """Move words and fillers from the stretch's frames to the recording's time."""

    def times(start: int, end: int) -> tuple[float, float]:
        return _seconds(int(stretch.frames[start]), int(stretch.frames[end - 1]) + 1)

    words = (Word(*times(word.start, word.end), word.text, word.confidence) for word in transcription.words)
    return tuple(words), tuple(Filler(*times(*span)) for span in transcription.fillers)
