"""A recording made small enough to travel inside a report."""

import base64
import io

import av
import numpy as np

from fluentia.audio import SAMPLE_RATE, Samples

PEAKS_PER_S = 50
_PEAK_STEPS = 999
_BIT_RATE = 24_000  # constant, so that a browser seeks to the right spot
_HEADROOM = 0.9
_BLOCK = 10 * SAMPLE_RATE
_LAME_DELAY = 576  # samples
_DELAY_AT = 141  # in the Info header: 12 bits of delay, then 12 of padding


def waveform_peaks(samples: Samples) -> list[int]:
    """The loudest sample of each fiftieth of a second, as a share of the loudest of all."""
    starts = np.arange(0, len(samples), SAMPLE_RATE // PEAKS_PER_S)
    peaks = np.maximum(np.maximum.reduceat(samples, starts), -np.minimum.reduceat(samples, starts))
    steps: list[int] = np.rint(peaks / _loudest(samples) * _PEAK_STEPS).astype(int).tolist()
    return steps


def audio_url(samples: Samples) -> str:
    """A `data:` URL. MP3 is the one compact format that every browser plays."""
    gain = np.float32(_HEADROOM / _loudest(samples))
    file = io.BytesIO()
    with av.open(file, "w", format="mp3") as container:
        stream = container.add_stream("libmp3lame", rate=SAMPLE_RATE, layout="mono", bit_rate=_BIT_RATE)
        assert isinstance(stream, av.AudioStream)
        for start in range(0, len(samples), _BLOCK):
            block = (gain * samples[None, start : start + _BLOCK]).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(block, format="flt", layout="mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, start
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return "data:audio/mpeg;base64," + base64.b64encode(_with_true_delay(file.getvalue())).decode()


def _with_true_delay(mp3: bytes) -> bytes:
    """At this rate PyAV 19 states too short a delay, so that the sound would lag the words by 33 ms."""
    at = mp3.index(b"Info") + _DELAY_AT
    padding = int.from_bytes(mp3[at : at + 3]) & 0xFFF
    return mp3[:at] + (_LAME_DELAY << 12 | padding).to_bytes(3) + mp3[at + 3 :]


def _loudest(samples: Samples) -> float:
    """With a floor, so that the hiss of a silent take is not turned up."""
    return max(float(samples.max()), -float(samples.min()), 0.03)
