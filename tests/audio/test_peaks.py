"""A few wild samples are mended, and nothing else is touched."""

import numpy as np
import pytest
from media_files import hiss, mismatch, sound_file, voice
from recordings import RATE

from fluentia.audio.decode import load_audio

PLACES = {
    "one": [999],
    "the ends": [0, -1],
    "a run": range(999, 1_004),
    "scattered": range(99, 59_000, 2_900),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("places", PLACES)
@pytest.mark.parametrize("value", [50, -1e6, 3e38, 1e300, np.nan, np.inf, -np.inf])
def test_wild_floats(value, places):
    samples = voice().astype(np.float64)
    samples[PLACES[places]] = value
    for audio in (load_audio(samples, sample_rate=RATE), load_audio(sound_file(samples, RATE, "DOUBLE"))):
        assert mismatch(audio.samples) < 0.02
        assert not audio.damaged


@pytest.mark.parametrize("value", [1e6, np.nan])
def test_a_wild_sample_does_not_choose_the_channel(value):
    channels = np.array([voice(44_100), hiss(len(voice(44_100)), 0.001)])
    channels[1, 999] = value
    assert mismatch(load_audio(sound_file(channels, 44_100, "FLOAT")).samples) < 0.01


@pytest.mark.parametrize("offset", [0, 0.3])
def test_a_full_scale_sample_in_a_quiet_integer_recording(offset):
    samples = 0.02 * voice() + offset
    samples[999] = 1
    assert mismatch(load_audio(sound_file(samples)).samples - offset, 0.02 * voice()) < 0.02


def test_the_callers_array_is_left_as_it_was():
    samples = voice().copy()
    samples[[999, 1_999]] = np.inf, 1e6
    load_audio(samples, sample_rate=RATE)
    assert samples[[999, 1_999]].tolist() == [np.inf, 1e6]


def test_a_knock_is_not_wild():
    samples = 0.05 * voice()
    samples[999:1_199] += np.sin(np.arange(200) / 2) * np.exp(-np.arange(200) / 40)
    np.testing.assert_array_equal(load_audio(samples, sample_rate=RATE).samples, samples)
