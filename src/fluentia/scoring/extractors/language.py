"""Is the speech in the task's language? docs/attempts.md gives the method.

A false accusation is worse than a miss, so short speech needs much more evidence than long.
"""

import logging
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from fluentia.acoustic import english_probe
from fluentia.acoustic.activity.energy import Activity
from fluentia.acoustic.activity.segments import Segment
from fluentia.acoustic.whisper.backends import Backend
from fluentia.acoustic.whisper.decoder import Decodes
from fluentia.acoustic.whisper.encoder import FRAMES_PER_STEP, Encodes
from fluentia.acoustic.whisper.recogniser import NON_SPEECH_LIMIT, Recogniser, Transcription
from fluentia.audio import FRAME_S, Floats, Mask, Samples
from fluentia.core.devices import DeviceMemoryError
from fluentia.core.memo import Memo
from fluentia.errors import ModelError
from fluentia.features.timeline import Span
from fluentia.scoring.extractors.definition import FrontEndSettings, Task, extractor, resource
from fluentia.scoring.extractors.timeline import recording_clock
from fluentia.scoring.extractors.whisper import Encoders, pooled
from fluentia.text.languages import IDENTIFIED, NEIGHBOURS
from fluentia.text.lexicon import pronunciations

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_DOUBT = -1.5  # the probe's log odds, past which a segment is examined: 2% of learners' sentences
_MOST_OF_THE_SPEECH = 0.6
_MOST_EXAMINED = 3  # segments
_ENOUGH, _ENOUGH_FOR_A_PART = 2.2, 5.0  # evidence
_ENOUGH_ELSEWHERE = 5.0  # in another language than English: Whisper's log odds alone
_SHORTNESS = 10  # so much more for one second of speech, and a quarter of it for two
_MOST_ODDS, _USUAL_ODDS, _ODDS_WEIGHT = 6.0, 0.5, 0.6  # of Whisper's, for a doubtful segment
_SURE = 0.7  # Whisper's probability of a language that is named


@dataclass(frozen=True)
class LanguageCheck:
    reason: str | None = None  # if most of the speech is not in the task's language
    is_named: bool = False
    parts: tuple[Span, ...] = ()  # that are not, if most is
    is_like_english: bool = False  # to the probe


class Identifier:
    """Multilingual Whisper, for an English task. Few recordings need it, so it loads at the first."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._loading = backend, threading.Lock()
        self._tried = False
        self._model: tuple[Encodes, Decodes] | None = None

    def languages(self, samples: Samples) -> Mapping[str, float]:
        """Empty if it hears no speech, or could not be loaded."""
        with self._loading:
            if not self._tried:
                name = english_probe.ASR.removesuffix(".en")
                try:
                    self._model = self._backend.encoder(name), self._backend.decoder(name, "en")
                except DeviceMemoryError:
                    raise
                except ModelError as error:
                    logger.warning("warning: other languages are found less surely, and not named: %s", error)
                self._tried = True
        if self._model is None:
            return {}
        decoding = self._model[1].decode(self._model[0].encode(samples), 0)
        return decoding.languages if decoding.non_speech < NON_SPEECH_LIMIT else {}


@resource
def identifier(backend: Backend) -> Identifier:
    return Identifier(backend)


@extractor("foreign_odds", 1, scope="segment")
def probe_summary(head_summary: Floats, settings: FrontEndSettings, task: Task) -> float | None:
    """None where the probe does not apply."""
    layers = settings.layers or (english_probe.LAYERS if "phones" in settings.extractors else ())
    if (task.language, settings.asr, layers) != ("en", english_probe.ASR, english_probe.LAYERS):
        return None
    kind = settings.summary
    return english_probe.foreign_odds(head_summary, kind) if kind in english_probe.SUMMARIES else None


@extractor("language_check", 1)
def check_language(
    segment: list[Segment],
    foreign_odds: list[float | None],
    words: list[Transcription],
    activity: Activity,
    encoders: Encoders,
    recogniser: Recogniser,
    identifier: Identifier,
    task: Task,
    memo: Memo,
) -> LanguageCheck:
    speech_s = np.array([np.count_nonzero(one.pick(activity.speech)) * FRAME_S for one in segment])

    def samples_of(at: int) -> Samples:
        return segment[at].samples(activity.samples, activity.speech, activity.gain)

    if task.language != "en":

        def identify(at: int) -> Mapping[str, float]:
            return (
                words[at].languages
                or recogniser.decode(encoders.for_words.encode(samples_of(at)), 0).languages
            )

        return _check_elsewhere(task.language, speech_s * [one.has_words for one in words], identify)

    if None in foreign_odds:
        return LanguageCheck()

    def weigh(at: int) -> float:
        return _evidence(samples_of(at), segment[at].pick(activity.speech), encoders.for_words, recogniser)

    def name(at: int) -> Mapping[str, float]:
        return identifier.languages(samples_of(at))

    def recalled(work: Callable[[int], Result], at: int) -> Result:
        return memo.recall(work.__name__, segment[at].frames, lambda: work(at))

    def examine(chosen: list[int], needed: float) -> LanguageCheck | None:
        """The verdict on these segments together, if the evidence is enough."""
        weights, evidence = speech_s[chosen], np.array([recalled(weigh, at) for at in chosen])
        if np.average(evidence + _ODDS_WEIGHT * _MOST_ODDS, weights=weights) <= needed:
            return None  # no language could change that, so the second Whisper is spared
        heard = [recalled(name, at) for at in chosen]
        evidence += [
            _ODDS_WEIGHT * (min(_odds_against("en", one), _MOST_ODDS) if one else _USUAL_ODDS)
            for one in heard
        ]
        # Whisper writes no words for some foreign speech, but also for music and laughter.
        counts = [
            words[at].has_words or bool(_named([one], "en")) for at, one in zip(chosen, heard, strict=True)
        ]
        is_enough = np.average(evidence * counts, weights=weights) > needed
        return _verdict("en", _named(heard, "en")) if is_enough else None

    doubts = np.array(foreign_odds, float)
    doubtful = np.flatnonzero(doubts > _DOUBT)
    doubtful_s = speech_s[doubtful].sum()
    is_most = doubtful_s >= _MOST_OF_THE_SPEECH * speech_s.sum()
    if is_most and (verdict := examine(_spread(doubtful, speech_s), _needed(_ENOUGH, doubtful_s))):
        return verdict
    at_time, parts = recording_clock(activity, task), []
    for at in np.argsort(-doubts)[: _MOST_EXAMINED * (len(segment) > 1)].tolist():
        needed = _needed(_ENOUGH_FOR_A_PART, speech_s[at])
        if words[at].has_words and doubts[at] > needed - _ENOUGH_FOR_A_PART and examine([at], needed):
            parts.append(Span(at_time(segment[at].start), at_time(segment[at].end)))
    return LanguageCheck(
        parts=tuple(sorted(parts, key=lambda part: part.start_s)),
        is_like_english=bool(np.average(doubts, weights=speech_s) < 0),
    )


def _evidence(samples: Samples, speech: Mask, encoder: Encodes, recogniser: Recogniser) -> float:
    """The probe's log odds, and how badly English words account for the sound.

    The weights are after a logistic regression on doubtful clips of training speakers and other voices.
    """
    encoding = encoder.encode(samples, layers=english_probe.LAYERS)
    spoken = encoding.layers[speech[::FRAMES_PER_STEP][: encoding.steps]]
    odds, decoding = english_probe.foreign_odds(pooled(spoken), "summary"), recogniser.decode(encoding)
    confidence = float(np.exp(decoding.log_probabilities).mean())
    confidence = confidence if decoding.finished else min(confidence, 0.4)  # it is sure of its own loop
    return odds + 5 * (0.5 - confidence) + 4 * _made_up_share(recogniser.text_of(decoding))


def _made_up_share(text: str) -> float:
    """Of the letters, those in words that the dictionary lacks. A name in a short sentence counts little."""
    written = re.findall("[a-z']+", text.lower())
    return sum(len(word) for word in written if not pronunciations(word)) / (sum(map(len, written)) + 20)


def _check_elsewhere(
    language: str, speech_s: Floats, identify: Callable[[int], Mapping[str, float]]
) -> LanguageCheck:
    """Only for a language that Whisper knows well, and only if it is sure of another."""
    if language not in IDENTIFIED or not speech_s.any():
        return LanguageCheck()
    chosen = _spread(np.flatnonzero(speech_s), speech_s)
    heard = list(map(identify, chosen))
    needed = _needed(_ENOUGH_ELSEWHERE, float(speech_s.sum()))
    if not all(heard) or not (other := _named(heard, language)):
        return LanguageCheck()
    odds = np.average([_odds_against(language, one) for one in heard], weights=speech_s[chosen])
    if odds > needed and not any({language, other} <= near for near in NEIGHBOURS):
        return _verdict(language, other)
    return LanguageCheck()


def _spread(indexes: NDArray[np.intp], speech_s: NDArray[np.floating]) -> list[int]:
    """The longest segment of each part of the answer."""
    parts = np.array_split(indexes, min(len(indexes), _MOST_EXAMINED))
    return [int(part[speech_s[part].argmax()]) for part in parts]


def _needed(enough: float, speech_s: float) -> float:
    return enough + _SHORTNESS / max(speech_s, 0.1) ** 2


def _odds_against(language: str, languages: Mapping[str, float]) -> float:
    return float(np.log(max(languages.values()) / max(languages[language], 1e-12)))


def _named(heard: Sequence[Mapping[str, float]], language: str) -> str | None:
    shares = {code: np.mean([one.get(code, 0) for one in heard]) for code in IDENTIFIED if code != language}
    return next((code for code, share in shares.items() if share >= _SURE), None)


def _verdict(language: str, other: str | None) -> LanguageCheck:
    if other is None:
        return LanguageCheck(
            f"the speech does not sound like {IDENTIFIED[language]}. It may be another language, or nonsense"
        )
    return LanguageCheck(
        f"the speech sounds like {IDENTIFIED[other]}, not {IDENTIFIED[language]}. "
        f"If the task is in {IDENTIFIED[other]}, give --language {other}",
        is_named=True,
    )
