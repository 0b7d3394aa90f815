"""Extractors of where the speech is."""

import numpy as np

from fluentia.acoustic.activity.energy import Activity, find_speech
from fluentia.acoustic.activity.segments import Segment, plan_segments
from fluentia.acoustic.activity.vowels import syllable_nuclei
from fluentia.audio import Mask, Samples
from fluentia.scoring.extractors.definition import NoSpeechError, extractor


@extractor("activity", 1)
def activity_by_energy(samples: Samples) -> Activity:
    activity = find_speech(samples)
    if activity is None:
        silent = len(samples) == 0 or np.ptp(samples) < 1e-3
        raise NoSpeechError("the recording is silent" if silent else "only noise or a tone")
    return activity


@extractor("nuclei", 1)
def nuclei_of_vowels(activity: Activity) -> Mask:
    return syllable_nuclei(activity.contours.bands, activity.speech)


@extractor("segments", 1)
def sentence_sized_segments(activity: Activity) -> list[Segment]:
    return plan_segments(activity)
