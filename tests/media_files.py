"""Media files made on the spot, as bytes."""

import io
from functools import cache

import av
import numpy as np
import soundfile
from recordings import RATE, speech


@cache
def voice(rate=RATE, name="sentence"):
    """A recording at any rate, with its peak at 0.8. The FFT keeps it independent of FFmpeg's resampler."""
    samples = speech(name)
    resampled = np.fft.irfft(np.fft.rfft(samples), round(len(samples) * rate / RATE))
    resampled = (0.8 * resampled / np.abs(resampled).max()).astype(np.float32)
    resampled.flags.writeable = False
    return resampled


def hiss(length, level):
    return np.random.default_rng(0).normal(0, level, length).astype(np.float32)


def sound_file(channels, rate=RATE, subtype="PCM_16", container="WAV"):
    content = io.BytesIO()
    soundfile.write(content, np.transpose(channels), rate, subtype, format=container)
    return content.getvalue()


def piped(wav, length):
    """The WAV as written by a program that could not go back to fill in its lengths."""
    at, field = wav.index(b"data") + 4, length.to_bytes(4, "little")
    return wav[:4] + field + wav[8:at] + field + wav[at + 4 :]


def encoded(channels, rate, container, codec, *, video=False, title=None, **options):
    """`channels` may be None, for a video without sound. `video` may name a codec."""
    content = io.BytesIO()
    with av.open(content, "w", format=container, options=options) as output:
        if title:
            output.metadata["title"] = title
        if video:
            name, per_s = ("mpeg4", 1) if video is True else (video, 25)
            pictures = output.add_stream(name, rate=per_s, width=32, height=32)
        if channels is not None:
            channels = np.atleast_2d(channels).astype(np.float32)
            layout = ("mono", "stereo")[len(channels) - 1]
            sound = output.add_stream(codec, rate=rate, layout=layout, bit_rate=96_000 * len(channels))
            frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout=layout)
            frame.sample_rate, frame.pts = rate, 0
            output.mux(sound.encode(frame) + sound.encode(None))
        if video:
            black = np.zeros((32, 32, 3), np.uint8)
            for _ in range(8):
                output.mux(pictures.encode(av.VideoFrame.from_ndarray(black)))
            output.mux(pictures.encode(None))
    return content.getvalue()


def retimed(content, container, new_time, **options):
    """Copy the packets. `new_time` gives each a time in seconds for its old one, or None to leave it out."""
    copy = io.BytesIO()
    with av.open(io.BytesIO(content)) as source, av.open(copy, "w", container, options) as output:
        stream = output.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux(audio=0):
            if packet.size and (time_s := new_time(float(packet.pts * packet.time_base))) is not None:
                packet.pts = packet.dts = round(time_s / packet.time_base)
                packet.stream = stream
                output.mux(packet)
    return copy.getvalue()


def with_cover(mp3):
    """Add an ID3v2.3 tag, with a large picture and a title that is not UTF-8, and an ID3v1 tag."""
    picture = b"\0image/jpeg\0\3\0\xff\xd8\xff\xe0" + np.random.default_rng(0).bytes(200_000)
    frames = b"".join(
        name + len(body).to_bytes(4, "big") + b"\0\0" + body
        for name, body in ((b"TIT2", b"\3caf\xe9"), (b"APIC", picture))
    )
    size = bytes(len(frames) >> shift & 0x7F for shift in (21, 14, 7, 0))
    return b"ID3\3\0\0" + size + frames + mp3 + b"TAG" + bytes(125)


_FORMATS = {
    "wav": lambda: sound_file([voice(44_100)] * 2, 44_100),
    "wav-24": lambda: sound_file(voice(48_000), 48_000, "PCM_24"),
    "wav-float": lambda: sound_file(voice(22_050), 22_050, "FLOAT"),
    "wav-piped": lambda: piped(sound_file(voice()), 0xFFFF_FFFF),
    "flac": lambda: sound_file([voice(44_100)] * 2, 44_100, container="FLAC"),
    "mp3": lambda: encoded([voice(44_100)] * 2, 44_100, "mp3", "libmp3lame"),
    "mp3-cover": lambda: with_cover(encoded(voice(44_100), 44_100, "mp3", "libmp3lame", id3v2_version="0")),
    "ogg-vorbis": lambda: sound_file(voice(44_100), 44_100, "VORBIS", "OGG"),
    "ogg-opus": lambda: encoded(voice(48_000), 48_000, "ogg", "libopus"),
    "m4a": lambda: encoded(voice(44_100), 44_100, "ipod", "aac"),
    "mp4-video": lambda: encoded(voice(48_000), 48_000, "mp4", "aac", video=True),
    "mp4-browser": lambda: encoded(
        voice(48_000), 48_000, "mp4", "aac", movflags="empty_moov+delay_moov", frag_duration="1000000"
    ),
    "mkv-video": lambda: encoded(voice(48_000), 48_000, "matroska", "libopus", video=True),
    "webm": lambda: encoded(voice(48_000), 48_000, "webm", "libopus"),
    "webm-browser": lambda: encoded(voice(48_000), 48_000, "webm", "libopus", live="1"),
}
FORMATS = tuple(_FORMATS)


@cache
def in_format(name):
    return _FORMATS[name]()


def mismatch(samples, expected=None):
    """The error's amplitude as a share of the signal's: 0.01 is 40 dB down."""
    expected = voice() if expected is None else expected
    assert abs(len(samples) - len(expected)) < 0.05 * RATE
    length = min(len(samples), len(expected))
    return np.linalg.norm(samples[:length] - expected[:length]) / np.linalg.norm(expected)
