"""Extractors of where the speech is."""

from typing import NoReturn

import numpy as np

from fluentia.acoustic.activity.detector import SpeechDetector
from fluentia.acoustic.activity.energy import Activity, find_speech
from fluentia.acoustic.activity.segments import Segment, as_segment, plan_segments
from fluentia.acoustic.activity.vowels import syllable_nuclei
from fluentia.acoustic.voices import VoiceFinder, Voices
from fluentia.acoustic.whisper.recogniser import Recogniser
from fluentia.audio import Mask, Samples
from fluentia.core.memo import Memo
from fluentia.scoring.extractors.definition import NoSpeechError, extractor, resource
from fluentia.scoring.extractors.whisper import Encoders


@resource
def speech_detector() -> SpeechDetector:
    return SpeechDetector()


@resource
def voice_finder() -> VoiceFinder:
    return VoiceFinder(threads=1)


@extractor("activity", 1)
def activity_by_energy(samples: Samples) -> Activity:
    return find_speech(samples) or _no_speech(samples, "only noise or a tone")


@extractor("detection", 1)
def activity_by_detector(
    samples: Samples, speech_detector: SpeechDetector, encoders: Encoders, recogniser: Recogniser, memo: Memo
) -> Activity:
    def judge(sound: Samples) -> float:
        return memo.recall(
            "non-speech", sound, lambda: recogniser.non_speech(encoders.for_words.encode(as_segment(sound)))
        )

    found = speech_detector.detect(samples, judge, memo)
    return found or _no_speech(samples, "only noise, music, laughter or other sounds, with no words")


@extractor("voices", 1)
def tell_voices_apart(detection: Activity, voice_finder: VoiceFinder, memo: Memo) -> Voices:
    return voice_finder.find(detection.samples, detection.speech, memo)


@extractor("activity", 2)
def activity_of_voice(detection: Activity, voices: Voices, voice: int | None) -> Activity:
    return detection if voice is None else detection.of_voice(voices.labels == voice)


@extractor("nuclei", 1)
def nuclei_of_vowels(activity: Activity) -> Mask:
    return syllable_nuclei(activity.contours.bands, activity.speech)


@extractor("segments", 1)
def sentence_sized_segments(activity: Activity) -> list[Segment]:
    return plan_segments(activity)


def _no_speech(samples: Samples, otherwise: str) -> NoReturn:
    silent = len(samples) == 0 or np.ptp(samples) < 1e-3
    raise NoSpeechError("the recording is silent" if silent else otherwise)
