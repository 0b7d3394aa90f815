"""Silence that was not stored is a pause. Lost sound and broken timestamps are not."""

from functools import cache

import numpy as np
import pytest
from media_files import encoded, mismatch, retimed, voice
from recordings import RATE

from fluentia import AudioTooLongError
from fluentia.audio.decode import load_audio

AMR = {  # the file's signature, then the type and length of a frame of speech, and the type of a SID
    "narrow": (b"#!AMR\n", 7, 32, 8),
    "wide": (b"#!AMR-WB\n", 2, 33, 9),
}


def amr(band):
    """A second of sound, 2 s of silence as an encoder leaves it, a second of sound, and 0.8 s of silence."""
    signature, kind, length, sid = AMR[band]
    rng = np.random.default_rng(0)
    sound = b"".join(bytes([kind << 3 | 4]) + rng.bytes(length - 1) for _ in range(50))
    silence = bytes([sid << 3 | 4]) + rng.bytes(5) + b"\x7c" * 9
    return signature + sound + 10 * silence + sound + 4 * silence


@pytest.mark.parametrize("container", [None, "3gp"])
@pytest.mark.parametrize("band", AMR)
def test_amr_keeps_its_silences(band, container):
    audio = load_audio(retimed(amr(band), container, float) if container else amr(band))
    assert audio.duration_s == pytest.approx(4.8)
    sounding = audio.samples.reshape(24, -1)[:, 200:-200].any(axis=1)
    assert sounding.tolist() == [True] * 5 + [False] * 10 + [True] * 5 + [False] * 4
    assert not audio.damaged


def test_a_cut_amr_frame_is_damage():
    assert load_audio(amr("narrow")[:1_000]).damaged


def test_the_shared_amr_case(shared_data, fast_scorer):
    folder = shared_data.parent / "cases" / "files"
    result, expected = (fast_scorer.score(folder / name) for name in ("pauses.amr", "pauses_back.wav"))
    assert result.audio_s == pytest.approx(11.2)
    assert len(result.pauses) == len(expected.pauses) > 0
    for pause, other in zip(result.pauses, expected.pauses, strict=True):
        assert (pause.start_s, pause.end_s) == pytest.approx((other.start_s, other.end_s), abs=0.1)
    assert result.warnings == expected.warnings


@cache
def two_sentences(container="webm", codec="libopus"):
    """The first ends by 3.7 s, and the second starts at 6.7 s."""
    return encoded(np.r_[voice(48_000), np.zeros(3 * 48_000), voice(48_000)], 48_000, container, codec)


def with_dtx(time_s):
    """Opus sends one frame in twenty of a silence."""
    return None if 3.9 < time_s < 6.4 and round(time_s * 50) % 20 else time_s


@pytest.mark.parametrize(
    ("container", "options"),
    [("webm", {}), ("webm", {"live": "1"}), ("matroska", {}), ("mp4", {}), ("ogg", {"page_duration": "1"})],
)
def test_a_gap_in_the_timestamps_is_a_pause(container, options):
    whole = two_sentences("ogg" if container in ("ogg", "mp4") else "webm")
    sparse = retimed(whole, container, with_dtx, **options)
    audio = load_audio(sparse)
    assert len(audio.samples) == pytest.approx(len(load_audio(whole).samples), abs=0.02 * RATE)
    assert not audio.samples[round(4.05 * RATE) : round(4.35 * RATE)].any()
    assert np.abs(audio.samples).argmax() % (6.7 * RATE) == pytest.approx(np.abs(voice()).argmax(), abs=200)
    assert not audio.damaged


def test_the_pauses_count_towards_the_limit():
    content = retimed(two_sentences(), "webm", lambda time_s: time_s + 15 * (time_s > 5))
    assert load_audio(content).duration_s == pytest.approx(25.4, abs=0.05)
    with pytest.raises(AudioTooLongError):
        load_audio(content, max_duration_s=20)


@pytest.mark.parametrize("jump_s", [30, 3_600, 10**6])
def test_a_wild_timestamp_makes_no_pause(jump_s):
    audio = load_audio(retimed(two_sentences(), "webm", lambda time_s: time_s + jump_s * (time_s > 5)))
    assert mismatch(audio.samples, load_audio(two_sentences()).samples) < 1e-3
    assert audio.damaged


@pytest.mark.parametrize("jump_ms", [-3_000, 3_000])
def test_one_packet_out_of_place_makes_no_pause(jump_ms):
    content = bytearray(retimed(two_sentences(), "webm", lambda time_s: time_s + 0.001))
    # A block of track 1: its time, counted from the start of its cluster, and its flags.
    at = next(at for ms in range(4_500, 4_540) if (at := content.find(b"\x81%b\x80" % ms.to_bytes(2))) > 0)
    content[at + 1 : at + 3] = (int.from_bytes(content[at + 1 : at + 3]) + jump_ms).to_bytes(2)
    audio = load_audio(content)
    assert audio.duration_s == pytest.approx(10.4, abs=0.05)
    assert audio.damaged


def test_a_dropout_in_the_middle_of_a_word_is_damage():
    loudest_s = np.abs(voice()).argmax() / RATE + 0.05
    content = retimed(two_sentences(), "webm", lambda time_s: None if 0 < time_s - loudest_s < 1 else time_s)
    audio = load_audio(content)
    assert audio.duration_s == pytest.approx(9.4, abs=0.05)
    assert audio.damaged


@pytest.mark.parametrize("container", ["ogg", "webm"])
def test_bytes_lost_in_a_silence_are_damage(container):
    content = bytearray(two_sentences(container))
    content[len(content) // 2 - 1_000 : len(content) // 2 + 1_000] = bytes(2_000)
    audio = load_audio(content)
    assert audio.duration_s < 10.2
    assert audio.damaged


def test_a_browsers_jitter_changes_nothing():
    rng = np.random.default_rng(0)
    content = retimed(two_sentences(), "webm", lambda time_s: time_s + 0.01 + rng.uniform(0, 0.019))
    audio = load_audio(content)
    assert mismatch(audio.samples, load_audio(two_sentences()).samples) < 1e-3
    assert not audio.damaged
