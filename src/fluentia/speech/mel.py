"""Whisper's input: log-mel frames, 100 a second."""

from functools import cache

import numpy as np

from fluentia.audio import FRAME_SAMPLES, SAMPLE_RATE, Floats, Samples

WINDOW_SAMPLES = 400
# Whisper floors its input 80 dB under the loudest cell. Speech reaches it here at one level, so the floor
# can be fixed, and a click cannot move it.
_FLOOR_LOG10 = -6.5
SILENCE = (_FLOOR_LOG10 + 4) / 4


def log_mel(samples: Samples, bins: int) -> Floats:
    """Shape (bins, frames)."""
    padded = np.pad(samples, WINDOW_SAMPLES // 2)
    windows = np.lib.stride_tricks.sliding_window_view(padded, WINDOW_SAMPLES)[::FRAME_SAMPLES][:-1]
    spectrum = np.fft.rfft(windows * np.hanning(WINDOW_SAMPLES + 1)[:-1].astype(np.float32))
    # Not BLAS: its last bit depends on its thread count, and in int8 that can change a transcript.
    mel = np.einsum("mf,tf->mt", _filters(bins), spectrum.real**2 + spectrum.imag**2)
    return np.asarray((np.log10(np.maximum(mel, 10**_FLOOR_LOG10)) + 4) / 4, np.float32)


@cache
def _filters(bins: int) -> Floats:
    """Slaney's triangles: linear to 1 kHz (15 mel), logarithmic above, each of unit area."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / log_step, bins + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * log_step))
    low, centre, high = edges[:-2, None], edges[1:-1, None], edges[2:, None]
    hertz = np.fft.rfftfreq(WINDOW_SAMPLES, 1 / SAMPLE_RATE)
    triangles = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre)).clip(0)
    return np.asarray(triangles * 2 / (high - low), np.float32)
