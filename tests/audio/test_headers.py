"""Headers that disagree with the data, and ordinary files that only seem to."""

import numpy as np
import pytest
from media_files import encoded, in_format, piped, sound_file, voice
from recordings import RATE

from fluentia.audio.decode import load_audio

PCM = ["WAV", "WAVEX", "RF64", "W64", "AIFF", "CAF", "AU", "NIST"]


def clean():
    return load_audio(sound_file(voice())).samples


def assert_whole(content):
    audio = load_audio(content)
    np.testing.assert_array_equal(audio.samples, clean())
    assert not audio.damaged


def stale(container, stated):
    """The header of a file of `stated` samples, over all of them, as a recorder leaves it when it crashes."""
    whole = sound_file(voice(), container=container)
    start = len(whole) - 2 * len(voice())
    return sound_file(voice()[:stated], container=container)[:start] + whole[start:]


@pytest.mark.parametrize("stated", [0, RATE])
@pytest.mark.parametrize("container", PCM)
def test_a_stale_header_is_read_past(container, stated):
    assert_whole(stale(container, stated))


def test_samples_that_look_like_a_chunk_do_not_end_the_sound():
    content = bytearray(stale("WAV", RATE))
    content[44 + 2 * RATE : 52 + 2 * RATE] = b"a1b2" + (500).to_bytes(4, "little")
    assert len(load_audio(content).samples) == len(voice())


def test_a_stale_flac_header_is_read_past():
    content = bytearray(sound_file(voice(), container="FLAC"))
    whole = load_audio(content).samples
    content[22:26] = RATE.to_bytes(4)
    np.testing.assert_array_equal(load_audio(content).samples, whole)


def test_a_stale_mp3_header_is_read_past():
    whole, short = (encoded(part, RATE, "mp3", "libmp3lame") for part in (voice(), voice()[:RATE]))
    end = short.index(b"Info") + 156
    assert load_audio(short[:end] + whole[end:]).duration_s == pytest.approx(3.7, abs=0.1)


def test_a_stale_matroska_header_is_read_past():
    whole = encoded(voice(48_000), 48_000, "webm", "libopus", cluster_time_limit="500")
    at = whole.index(bytes.fromhex("18538067")) + 5
    audio = load_audio(whole[:at] + (len(whole) // 3).to_bytes(7) + whole[at + 7 :])
    np.testing.assert_array_equal(audio.samples, load_audio(whole).samples)


def test_an_mp4_index_that_leaves_sound_out_is_warned_of():
    whole, short = (encoded(part, RATE, "ipod", "aac") for part in (voice(), voice()[:RATE]))
    assert not load_audio(short).damaged
    assert load_audio(whole[: whole.rindex(b"moov") - 4] + short[short.rindex(b"moov") - 4 :]).damaged


def test_two_wavs_joined_end_to_end_are_warned_of():
    assert load_audio(2 * sound_file(voice())).damaged


WHOLE = {
    **{name: lambda name=name: sound_file(voice(), container=name) for name in PCM},
    "vorbis": lambda: in_format("ogg-vorbis"),
    "opus": lambda: in_format("ogg-opus"),
    "mkv": lambda: in_format("mkv-video"),
    "wma": lambda: encoded(voice(), RATE, "asf", "wmav2"),
    "avi": lambda: encoded(voice(), RATE, "avi", "pcm_s16le", video=True),
    "flv": lambda: encoded(voice(), RATE, "flv", "aac"),
}


@pytest.mark.parametrize("name", WHOLE)
def test_a_cut_file_is_warned_of(name):
    content = WHOLE[name]()
    assert not load_audio(content).damaged
    audio = load_audio(content[: len(content) * 7 // 10])
    assert audio.damaged
    assert 0.25 < len(audio.samples) / len(voice()) < 0.85


def chunk(name, length, order="little"):
    return name + length.to_bytes(4, order) + b"x" * length + bytes(length % 2)


ID3 = b"ID3\3\0\0\0\0\x20\0" + bytes(4096)
TAGS = {
    "LIST": chunk(b"LIST", 26),
    "id3": chunk(b"id3 ", 50_001),
    "several": chunk(b"cue ", 28) + chunk(b"LIST", 3_001) + chunk(b"iXML", 5_000),
    "bare ID3v1": b"TAG" + b"lesson".ljust(125, b"\0"),
    "bare ID3v2": ID3,
}
TRAILERS = {
    **TAGS,
    "unknown chunks": chunk(b"abcd", 3_001) + chunk(b"Zoom", 4_000),
    "unknown chunk and a tag": chunk(b"abcd", 3_000) + ID3,
    "padding": bytes(30_000),
}


@pytest.mark.parametrize("name", TRAILERS)
def test_what_follows_the_sound_is_not_sound(name):
    assert_whole(sound_file(voice()) + TRAILERS[name])


@pytest.mark.parametrize("length", [0, 2 * RATE, 0xFFFF_FFFF])
@pytest.mark.parametrize("name", TAGS)
def test_tags_are_not_sound_where_no_length_leads_to_them(name, length):
    assert_whole(piped(sound_file(voice()), length) + TAGS[name])


def test_tags_after_an_aiff_are_not_sound():
    assert_whole(sound_file(voice(), container="AIFF") + chunk(b"ID3 ", 9_000, "big"))
