"""Which frames are speech, by a learned detector.

Silero VAD says where speech is, and the level above the noise says just where each word starts and ends.
Silero is unsure of coughs, laughs, chatter, whispers and long vowels alike. Those few sounds go, one at
a time, to a slower judge that knows words.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fluentia.acoustic.activity import PAUSE_S
from fluentia.acoustic.activity.energy import CLOSURE_S, Activity, Levels, loud_db, measure_levels
from fluentia.acoustic.activity.vowels import held_vowels
from fluentia.audio import FRAME_S, FRAME_SAMPLES, Floats, Mask, Samples
from fluentia.audio.contours import decibels, measure_contours
from fluentia.audio.masks import bridge, drop_short, spans, to_frames, touching, widen, windows
from fluentia.core.model_folder import FolderKind
from fluentia.core.onnx_session import Session

# The probability that a sound, given with a little silence on each side, holds no word or filler.
Judge = Callable[[Samples], float]
Frames = NDArray[np.intp]

_GRAPH_FILE = "silero_vad_16k_sequence.onnx"
_SILERO = FolderKind("a speech detector", "pip install", "detector.json", (_GRAPH_FILE,))
_HOP, _CONTEXT, _STATE = 512, 64, (1, 1, 128)  # Silero's own
_HOPS_AT_ONCE = 1024
_BAND_POWER_OF_LOUD_SPEECH = 1230  # an RMS of 0.1, in the units of `Contours.bands`
_DIGITAL_SILENCE = 3e-4  # of the peak
_BLOCK = 1 << 18

_SURE = 0.975  # Silero's mean over a syllable
_LIKELY = 0.88  # its value where sure speech may go on
# Silero's mean over a short sound that has speech on none, one or both of its sides.
_ENOUGH_BY_SIDES = (0.65, 0.5, 0.3)
_FRAGMENT_S, _WORD_S = 0.33, 0.6
# Under the speaker's loud vowels.
_GAP_DB = 32
_HIDING_DB = 20  # noise this near covers soft syllables
_DISTANT_DB = 32
_SOFTEST_DB = 52

_LEVELLED_DB, _MOST_RAISED_DB = 10, 30
_SHORTEST_SOFT_S = 0.12
_SHORTEST_JUDGED_S, _LONGEST_JUDGED_S = 0.2, 4.0


class SileroVad:
    def __init__(self) -> None:
        folder = _SILERO.find(None, default="silero-vad-6")
        with _SILERO.reading(folder):
            self._session = Session(folder / _GRAPH_FILE, threads=1)

    def probabilities(self, samples: Samples, gain: float) -> Floats:
        """Of speech, for each 10 ms frame. Silero's own hops are laid so that one starts at the peak."""
        first = peak_index(samples) % _HOP - _HOP
        state = {"h": np.zeros(_STATE, np.float32), "c": np.zeros(_STATE, np.float32)}
        parts = []
        for start in range(first, len(samples), _HOP * _HOPS_AT_ONCE):
            block = samples[max(start - _CONTEXT, 0) : start + _HOP * _HOPS_AT_ONCE]
            block = np.pad(block * np.float32(gain), (max(_CONTEXT - start, 0), _HOP - 1)).clip(-1, 1)
            hops = np.lib.stride_tricks.sliding_window_view(block, _CONTEXT + _HOP)[::_HOP]
            outputs = self._session.run(state | {"input": np.ascontiguousarray(hops)})
            state = {"h": outputs["hn"], "c": outputs["cn"]}
            parts.append(outputs["speech_probs"])
        by_hop = np.concatenate(parts)
        frames = (np.arange(len(samples) // FRAME_SAMPLES) + 0.5) * FRAME_SAMPLES
        return np.asarray(
            np.interp(frames, first + (np.arange(len(by_hop)) + 0.5) * _HOP, by_hop), np.float32
        )


def peak_index(samples: Samples) -> int:
    high, low = int(samples.argmax()), int(samples.argmin())
    return high if samples[high] >= -samples[low] else low


def grid_start(samples: Samples) -> int:
    """The sample at which the first frame starts: past any digital silence, and in step with the peak.

    The frames then follow the sound, so that however much silence leads, each holds the same samples.
    """
    if not len(samples):
        return 0
    peak = peak_index(samples)
    for start in range(0, peak + 1, _BLOCK):
        sound = np.abs(samples[start : start + _BLOCK]) >= _DIGITAL_SILENCE * abs(samples[peak])
        if sound.any():
            break
    first = start + int(sound.argmax())
    return first + (peak - first) % FRAME_SAMPLES


def detect_speech(samples: Samples, vad: SileroVad, judge: Judge | None) -> Activity | None:
    """None if nothing is speech. With no `judge`, Silero alone decides on the doubtful sounds."""
    start = grid_start(samples)
    samples = samples[start:]
    if len(samples) < 10 * FRAME_SAMPLES:
        return None
    contours = measure_contours(samples)
    loud_power = 10 ** (float(loud_db(np.median(windows(contours.bands.sum(axis=1), 3), axis=-1))) / 10)
    probability = vad.probabilities(samples, (_BAND_POWER_OF_LOUD_SPEECH / loud_power) ** 0.5)
    levels = measure_levels(contours, speaking=probability > 0.5)
    if levels is None:
        return None
    sound = levels.sound_around(levels.cores) & (levels.excess_db > -_GAP_DB)
    sound = sound | _soft_speech(sound, levels, probability)
    sure = _sure_speech(sound, levels, probability)
    speech = sure.copy()
    for frames in _doubtful_sounds(sound & ~sure, sure):
        speech[frames] = _is_speech(frames, sure, levels, probability, samples, judge)
    speech |= sound & widen(speech, 2)
    if not speech.any():
        return None
    activity = levels.activity(speech, samples, first_sample=start)
    others = drop_short(bridge(sound, under=to_frames(PAUSE_S)) & ~activity.speech, under=to_frames(1))
    return replace(activity, gain=_levelling(activity), other_sound_s=int(others.sum()) * FRAME_S)


def _levelling(activity: Activity) -> Floats:
    """Raises soft speech towards the rest, or Whisper would pass over it."""
    power = activity.contours.bands.sum(axis=1) * activity.speech
    nearby_db = decibels(windows(windows(power, 2).mean(axis=-1), to_frames(0.4)).max(axis=-1))
    raised_db = np.clip(loud_db(power) - nearby_db - _LEVELLED_DB, 0, _MOST_RAISED_DB)
    raised_db *= widen(activity.speech, 10)
    return np.asarray(10 ** (windows(raised_db, 5).mean(axis=-1) / 20), np.float32)


def _soft_speech(loud: Mask, levels: Levels, probability: Floats) -> Mask:
    """Whispers, words that trail off, and syllables under the noise."""
    hidden = levels.noise_db > -_HIDING_DB
    soft = (probability > 0.6) & ~loud & ((levels.excess_db > -_SOFTEST_DB) | hidden)
    soft = drop_short(bridge(soft, under=4) & ~loud, under=to_frames(_SHORTEST_SOFT_S))
    for start, end in spans(soft):
        level_db = levels.excess_db[start:end]
        rise_db = (level_db - np.minimum.accumulate(level_db)).max()
        is_echo = start > 0 and loud[start - 1] and rise_db < 6  # it only fades, where a syllable rises first
        soft[start:end] = hidden[start:end] | ((level_db > np.percentile(level_db, 80) - 20) & (not is_echo))
    # So faint and yet voiced, it is someone far away. The learner's own faint speech is a whisper.
    for start, end in spans(bridge(soft | loud, under=to_frames(PAUSE_S))):
        is_faint = levels.excess_db[start:end].max() < -_DISTANT_DB
        soft[start:end] &= not (is_faint and levels.periodic[start:end].mean() > 0.3)
    return soft


def _sure_speech(sound: Mask, levels: Levels, probability: Floats) -> Mask:
    sure = sound & (windows(probability, to_frames(0.08)).mean(axis=-1) > _SURE)
    speech = touching(sound & (probability > _LIKELY), sure)
    # Silero tires of a long "ummm". So speech goes on for as long as its voice holds one sound.
    held = held_vowels(levels.contours.bands, sound) & levels.periodic & (probability > 0.1)
    speech = touching(speech | held, speech)
    # It is also late for a word's first sound, and weak on a hiss or a stop's release at either end.
    near = widen(speech, to_frames(CLOSURE_S))
    for start, end in spans(sound & ~speech):
        if end - start < to_frames(_SHORTEST_JUDGED_S) and (near[start] or near[end - 1]):
            touches = speech[max(start - 1, 0)] or speech[min(end, len(speech) - 1)]
            is_voiced = levels.periodic[start:end].mean() > 0.5  # as a laugh's first burst is
            least = 0.7 if is_voiced else 0.25
            speech[start:end] = touches or probability[start:end].mean() > least
    return speech


def _doubtful_sounds(rest: Mask, speech: Mask) -> Iterator[Frames]:
    """The bursts of one laugh are judged together, and a long sound in parts."""
    grouped = bridge(rest, under=to_frames(PAUSE_S)) & ~speech
    for start, end in spans(grouped):
        inside = start + np.flatnonzero(rest[start:end])
        for part in np.array_split(inside, (end - start) // to_frames(_LONGEST_JUDGED_S) + 1):
            if len(part):
                yield part


def _is_speech(
    frames: Frames, sure: Mask, levels: Levels, probability: Floats, samples: Samples, judge: Judge | None
) -> bool:
    """Part of a word is no word to the judge, so a short sound that touches speech is trusted more."""
    start, end = int(frames[0]), int(frames[-1]) + 1
    length_s, mean = (end - start) * FRAME_S, float(probability[frames].mean())
    sides = int(sure[max(start - 3, 0) : start].any()) + int(sure[end : end + 3].any())
    if judge is None or length_s < (_FRAGMENT_S if sides else _SHORTEST_JUDGED_S):
        return mean > _ENOUGH_BY_SIDES[sides]
    if mean < (0.1 if levels.periodic[frames].mean() > 0.5 else 0.25):
        return False
    most_doubt = float(np.interp(mean, [0.25, 0.6, 0.9], [0.35, 0.52, 0.65]))
    if sides and mean > 0.68 and length_s < _WORD_S:
        most_doubt = 0.99  # all but a laugh
    return bool(judge(samples[start * FRAME_SAMPLES : end * FRAME_SAMPLES]) < most_doubt)
