"""How far a score moves when the recording changes and the speaker does not, and the other way round.

    python -m scripts.benchmarks.conditions SPEECHOCEAN/test/recordings.csv [--clips N] [--model DIR] [--fast]

The changes are written apart from the training augmentation, and some are kinds that training never made.
"""

import argparse
import io
from collections.abc import Callable, Iterator

import numpy as np
import soundfile
from numpy.random import Generator
from scipy import signal

from fluentia import Assessment, Scorer
from fluentia.audio import SAMPLE_RATE, Samples
from fluentia.audio.decode import load_audio
from fluentia.core.threads import map_on_cores
from fluentia.data.corpus import read_corpus
from fluentia.training.augmentation.degradation import change_tempo, through_codec
from scripts.common import show

SAME_SPEAKER = (
    "3 s of silence before and after",
    "18 dB quieter",
    "white noise at 20 dB",
    "pink noise at 20 dB",
    "eight other voices at 20 dB",
    "an engine at 20 dB",
    "telephone band",
    "MP3 at 32 kbit/s",
    "a reverberant room",
    "the trimmed speech eight times",
)


def same_speaker(
    samples: Samples, clean: Assessment, rng: Generator, other_voice: Callable[[], Samples]
) -> Iterator[tuple[str, Samples]]:
    count = len(samples)

    def with_noise(noise: np.ndarray) -> Samples:
        return samples + noise * samples.std() / noise.std() / 10

    spectrum = np.fft.rfft(rng.standard_normal(count))
    pink = np.fft.irfft(spectrum / np.sqrt(np.arange(len(spectrum)) + 1), count)
    voices = [other_voice() for _ in range(8)]
    chatter = sum(
        np.resize(np.roll(voice, rng.integers(len(voice))), count) / voice.std() for voice in voices
    )
    firing = signal.sawtooth(2 * np.pi * np.cumsum(35 + 5 * np.sin(np.arange(count) / 9000)) / SAMPLE_RATE)
    engine = signal.lfilter([1], [1, -0.9], firing * (1 + rng.standard_normal(count)))
    band = signal.sosfilt(signal.butter(4, [300, 3400], "band", fs=SAMPLE_RATE, output="sos"), samples)
    speech = samples[_index(clean.stretches[0].start_s) : _index(clean.stretches[-1].end_s)]
    changed = (
        np.pad(samples, 3 * SAMPLE_RATE + 37),
        samples / 10 ** (18 / 20),
        with_noise(rng.standard_normal(count)),
        with_noise(pink),
        with_noise(chatter),
        with_noise(engine),
        signal.resample_poly(signal.resample_poly(band, 1, 2), 2, 1),
        through_codec(samples, "mp3", "libmp3lame", 32),
        _peak_at(0.7, signal.fftconvolve(samples, _room(rng))),
        np.tile(speech, 8),
    )
    return zip(SAME_SPEAKER, changed, strict=True)


def less_fluent(samples: Samples, clean: Assessment) -> Iterator[tuple[str, Samples]]:
    start_s, end_s = clean.stretches[0].start_s, clean.stretches[-1].end_s
    first, second, third = np.split(samples, [_index(start_s + (end_s - start_s) * n / 3) for n in (1, 2)])
    silence = np.zeros(SAMPLE_RATE)
    yield "two 1 s pauses", np.concatenate([first, silence, second, silence, third])
    yield "slowed to 75%", change_tempo(samples, 0.75)
    for word in sorted(clean.words[:2], key=lambda word: -word.start_s):
        start, end = _index(word.start_s), _index(word.end_s)
        samples = np.concatenate([samples[:end], silence[:1600], samples[start:]])
    yield "two words said twice", samples


def _room(rng: Generator) -> np.ndarray:
    """A classroom of 7 × 5 × 3 m by the image method, with the speaker about 2 m from the microphone."""
    size = np.array([7.0, 5.0, 3.0])
    speaker, microphone = np.array([2.0, 2.0, 1.4]) + rng.uniform(-0.5, 0.5, 3), np.array([4.0, 2.6, 1.1])
    cells = np.stack(np.meshgrid(*(np.arange(-n, n + 1) for n in (25, 35, 55)), indexing="ij"), -1).reshape(
        -1, 3
    )
    images = cells * size + np.where(cells % 2, size - speaker, speaker)
    metres = np.linalg.norm(images - microphone, axis=1)
    response = np.bincount(
        np.rint(metres / 343 * SAMPLE_RATE).astype(int), 0.88 ** np.abs(cells).sum(1) / metres
    )
    return signal.sosfilt(signal.butter(2, 100, "high", fs=SAMPLE_RATE, output="sos"), response[:8000])


def _peak_at(peak: float, samples: np.ndarray) -> np.ndarray:
    return samples * peak / np.abs(samples).max()


def _index(time_s: float) -> int:
    return round(time_s * SAMPLE_RATE)


def as_wav(samples: np.ndarray) -> bytes:
    """16 bits, as a user would save it."""
    file = io.BytesIO()
    soundfile.write(file, samples.clip(-1, 1), SAMPLE_RATE, "PCM_16", format="WAV")
    return file.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--clips", type=int, default=250)
    parser.add_argument("--model")
    parser.add_argument("--fast", action="store_true")
    args = parser.parse_args()
    paths = [recording.path for recording in read_corpus(args.corpus).recordings]
    with_words = Scorer(args.model, threads=1)  # the changes are placed by the words
    scorer = Scorer(args.model, threads=1, fast=True) if args.fast else with_words

    def changes(index: int) -> dict[str, float]:
        rng = np.random.default_rng(index)
        samples = load_audio(paths[index]).samples
        clean = with_words.score(as_wav(samples))
        before = scorer.score(as_wav(samples)).score if args.fast else clean.score
        if clean.score is None or before is None:
            return {}
        same = same_speaker(samples, clean, rng, lambda: load_audio(paths[rng.integers(len(paths))]).samples)
        scores = {
            name: scorer.score(as_wav(audio)).score for name, audio in (*same, *less_fluent(samples, clean))
        }
        return {name: np.nan if score is None else score - before for name, score in scores.items()}

    rows = [
        row for row in map_on_cores(changes, np.linspace(0, len(paths) - 1, args.clips).astype(int)) if row
    ]
    table = []
    for name in rows[0]:
        change = np.array([row[name] for row in rows])
        size = [f"{np.nanmean(np.abs(change)):.2f}", f"{np.nanmean(change):+.2f}"]
        table.append([name, *size, f"{np.mean(change < 0):.1%}", np.isnan(change).sum()])
    header = ["Change", "Mean absolute change", "Mean change", "Lower", "Unscorable"]
    show(f"{len(rows)} clips, model {scorer.model.name}", header, table)


if __name__ == "__main__":
    main()
