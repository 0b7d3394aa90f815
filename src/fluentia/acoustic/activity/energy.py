"""Which frames are speech.

webrtcvad calls most noise speech, and hangs on after a word. So its verdict only confirms the loud
core of each word, and the edges are set by level. Every threshold is relative to the speaker's own level and
to the noise near the speech, so that neither gain nor the silence around an answer changes anything.
"""

from dataclasses import dataclass

import numpy as np
import webrtcvad

from fluentia.audio import FRAME_SAMPLES, SAMPLE_RATE, Floats, Mask, Samples
from fluentia.audio.contours import Contours, decibels, measure_contours, without_rumble
from fluentia.audio.masks import bridge, drop_short, spans, to_frames, touching, widen, windows

# Distances below the speaker's loud vowels. A word has a core, and lasts for as long as it is audible.
_LOUD_DB = 13
_CORE_DB = 16
_VOICED_CORE_DB = 19  # a soft word shows itself by its pitch; a breath as loud has none
_AUDIBLE_DB = 25
_HISS_DB = 29  # s and f are faint, but little else in a room is that high
_MUTE_DB = 70  # a noise gate or padding, not the room

_VOWEL_BANDS = slice(0, 11)  # up to 3.4 kHz, so that a telephone changes little
_HISS_BANDS = slice(10, None)  # from 2.8 kHz
_NOISE_MARGIN = 2.8  # a band counts once it has this many times the noise's power
_HISS_S = 0.3  # how far from a vowel a fricative may reach
_FADE_S = 0.05  # and how far any other faint sound may; past that it is a breath or an echo
_CLOSURE_S = 0.12  # a stop's silence inside a word is shorter
_LONE_S = 0.25
_KNOCK_S = 0.15
_CLEAR_VOICE_SHARE = 0.5
_HIDING_SNR_DB = 15
_NOISE_BLOCK_S = 15
_VAD_RMS = 0.1


@dataclass(frozen=True)
class Activity:
    speech: Mask
    voiced: Mask
    level_db: Floats  # relative to the speaker's loud vowels
    contours: Contours
    snr_db: float  # mean speech power over the noise's


def find_speech(samples: Samples) -> Activity | None:
    """None if nothing in the recording is like a voice."""
    if len(samples) < 10 * FRAME_SAMPLES:
        return None
    contours = measure_contours(samples)
    periodic, tone = _voicing(contours)
    bands = windows(contours.bands, 1).mean(axis=-1)
    noise = _noise(bands, tone)
    excess = (bands - _NOISE_MARGIN * noise).clip(0) * ~tone[:, None]
    vowel_power = _sustained(excess[:, _VOWEL_BANDS].sum(axis=1))
    if not vowel_power.any():
        return None
    speaker_db = _speaker_level_db(vowel_power)
    vowel_db = decibels(vowel_power) - speaker_db
    audible = decibels(excess.sum(axis=1)) - speaker_db > -_AUDIBLE_DB
    cores = drop_short(vowel_db > np.where(periodic, -_VOICED_CORE_DB, -_CORE_DB), under=5)
    cores = touching(cores, _webrtc_speech(samples, cores))
    vowels = cores | (vowel_db > -_VOICED_CORE_DB) | (periodic & audible)
    hiss = decibels(excess[:, _HISS_BANDS].sum(axis=1)) - speaker_db > -_HISS_DB
    sound = (audible & widen(vowels, to_frames(_FADE_S))) | (hiss & widen(vowels, to_frames(_HISS_S)))
    speech = touching(bridge(drop_short(sound, under=4), under=to_frames(_CLOSURE_S)), cores)
    speech = _without_knocks(speech, periodic & audible)
    if not speech.any():
        return None
    power, noise_power = bands.sum(axis=1), float(noise[speech].sum(axis=1).mean())
    snr_db = float(decibels(float(power[speech].mean()) - noise_power) - decibels(noise_power))
    # Loud noise hides the faint start and end of each word; give them back.
    hidden = round(float(np.clip((_HIDING_SNR_DB - snr_db) / 2, 0, 4)))
    speech = bridge(widen(speech, hidden), under=to_frames(_CLOSURE_S))
    return Activity(speech, periodic & audible & speech, decibels(power) - speaker_db, contours, snr_db)


def _voicing(contours: Contours) -> tuple[Mask, Mask]:
    """The frames that have a pitch, and those where it is too still for a voice: a beep."""
    semitones = 12 * np.log2(contours.pitch_hz)
    step = np.abs(np.diff(semitones, prepend=semitones[0]))
    smooth = np.minimum(step, np.abs(step - 12)) < 1.5  # an octave's jump is the tracker's, not the voice's
    periodic = drop_short((contours.periodicity > 0.5) & smooth, under=4)
    reach = to_frames(0.07)
    still = (np.ptp(windows(semitones, reach), axis=-1) < 0.02) & (contours.periodicity > 0.9)
    return periodic, widen(still, reach + 4)


def _without_knocks(speech: Mask, voiced: Mask) -> Mask:
    """Drop lone sounds that have no pitch, such as the click of the record button, which would make a pause.

    A creaky or noisy voice shows little pitch anywhere, so there only the briefest are dropped.
    """
    clear_voice = np.count_nonzero(voiced & speech) > _CLEAR_VOICE_SHARE * np.count_nonzero(speech)
    kept = speech.copy()
    for start, end in spans(bridge(speech, under=to_frames(_LONE_S))):
        if not voiced[start:end].any() and (clear_voice or end - start < to_frames(_KNOCK_S)):
            kept[start:end] = False
    return kept


def _sustained(power: Floats) -> Floats:
    """A running median, which a click does not survive."""
    return np.asarray(np.median(windows(power, 3), axis=-1))


def _loud_db(power: Floats) -> Floats:
    """A high quantile in which frames count by their amplitude, so that silence has no say."""
    ordered = np.sort(power)
    amplitude_so_far = np.cumsum(np.sqrt(ordered, dtype=np.float64))
    return decibels(ordered[np.searchsorted(amplitude_so_far, 0.65 * amplitude_so_far[-1])])


def _speaker_level_db(vowel_power: Floats) -> Floats:
    """The level of the loud vowels. It follows a speaker who grows quieter, but not down into a pause."""
    overall = _loud_db(vowel_power)
    nearby = decibels(windows(vowel_power, to_frames(1.5)).max(axis=-1))
    return np.asarray(np.where(nearby > overall - 16, np.minimum(nearby, overall), overall))


def _noise(bands: Floats, tone: Mask) -> Floats:
    """The background's power in each frame and band, from the quiet frames near the speech."""
    power = _sustained(bands.sum(axis=1) * ~tone)
    level_db = decibels(power) - _loud_db(power)
    loud = level_db > -_LOUD_DB
    mute = widen(decibels(bands.sum(axis=1)) < _loud_db(power) - _MUTE_DB, 4)
    usable = np.flatnonzero(widen(loud, to_frames(0.6)) & ~mute)
    between_words = ~widen(loud, to_frames(0.2))
    noise = np.zeros_like(bands)
    if not len(usable):
        return noise
    for index, block in enumerate(np.array_split(usable, len(usable) // to_frames(_NOISE_BLOCK_S) + 1)):
        block_db = decibels(bands[block].sum(axis=1))
        floor = bands[block[block_db <= np.percentile(block_db, 6) + 3]].mean(axis=0)
        # A background that comes and goes, such as other voices, lies well above its own floor.
        if len(rests := block[between_words[block]]) >= to_frames(0.2):
            floor = np.clip(np.median(bands[rests], axis=0), floor, 8 * floor)
        noise[block[0] if index else 0 :] = floor
    return noise


def _webrtc_speech(samples: Samples, cores: Mask) -> Mask:
    """webrtcvad's verdict on each core. It adapts as it listens, so each gets a fresh one, at a set level."""
    verdict = np.zeros_like(cores)
    for start, end in spans(cores):
        core = without_rumble(samples[start * FRAME_SAMPLES : end * FRAME_SAMPLES])
        scaled = core * (_VAD_RMS / max(float(core.std()), 1e-12))
        frames = (scaled.clip(-1, 1) * 32767).astype("<i2").reshape(-1, FRAME_SAMPLES)
        vad = webrtcvad.Vad(2)
        verdict[start:end] = [vad.is_speech(frame.tobytes(), SAMPLE_RATE) for frame in frames]
    return verdict
