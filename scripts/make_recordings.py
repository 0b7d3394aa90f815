"""Synthesise the example recordings and the test recordings.

    pip install piper-tts huggingface-hub soundfile soxr av
    python -m scripts.make_recordings [tests|dialogue]

The voice draws random noise, so each run gives the same words with slightly different timing.
"""

import argparse
import json
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr  # type: ignore[import-untyped, unused-ignore]
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from piper import PiperVoice, SynthesisConfig  # type: ignore[import-not-found, unused-ignore]

from scripts.common import CHECKOUT

Samples = NDArray[np.float32]

VOICE_REPOSITORY = "rhasspy/piper-voices"
VOICE_FILE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"

SAMPLE_RATE = 16_000
OPUS_BITS_PER_S = 24_000
PEAK = 0.7
EDGE_SILENCE_S = 0.25
SENTENCE_GAP_S = 0.45
HESITATION_S = 0.8
UM_GAP_S = 0.15
UM_STRETCH = 2.2
TRIM_FRAME = SAMPLE_RATE // 100
TRIM_BELOW_PEAK_DB = 40

# A comma before each break keeps the voice from falling as it would at the end of a sentence.
ANSWER = (
    "Last summer I visited my grandmother in the,",
    "countryside.",
    "We cooked dinner together every day.",
)
UM = ("I would like to order,", "um,", "a bowl of soup and some rice.")
SENTENCES = {
    "sentence": ["The children walked to the market and bought some fresh bread."],
    "numbers": ["The house cost forty three thousand dollars in nineteen eighty four."],
    "two_words": ["Good morning."],
    "passage": [
        "My family lives in a small town near the river, about an hour from the city.",
        "Every morning my father opens his shop before most people are awake.",
        "He sells fruit and vegetables that come from the farms on the other side of the hill.",
        "My sister teaches music at the school where we both learned to read.",
        "On rainy days we stay at home and play cards around the kitchen table.",
        "When the weather is warm, our neighbors often join us for dinner in the garden.",
        "Next year I hope to study medicine at a large university in the north.",
        "I know that I will miss my friends, but I plan to visit them during the holidays.",
    ],
}
# The learner's answers in examples/dialogue. None is among the exercise's training examples.
DIALOGUE = {
    "1-booking": "Hello, can we book a table for four at seven o'clock?",
    "2-off-topic": "My brother plays tennis every weekend.",
    "3-order": "I would like the chicken soup, please.",
    "4-bill": "I will pay the bill by card.",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("which", nargs="?", choices=["tests", "dialogue"], default="tests")
    make = make_dialogue if parser.parse_args().which == "dialogue" else make_test_recordings
    make(PiperVoice.load(*(hf_hub_download(VOICE_REPOSITORY, VOICE_FILE + end) for end in ("", ".json"))))


def make_dialogue(voice: PiperVoice) -> None:
    for name, text in DIALOGUE.items():
        write_opus(CHECKOUT / "examples" / "dialogue" / f"{name}.opus", join([say(voice, text)], gaps_s=[]))


def make_test_recordings(voice: PiperVoice) -> None:
    examples, fixtures = CHECKOUT / "examples", CHECKOUT / "tests" / "clips"
    examples.mkdir(exist_ok=True)
    fixtures.mkdir(exist_ok=True)

    answer = join([say(voice, part) for part in ANSWER], gaps_s=[HESITATION_S, SENTENCE_GAP_S])
    soundfile.write(examples / "answer.wav", answer, SAMPLE_RATE, subtype="PCM_16")

    for name, sentences in SENTENCES.items():
        parts = [say(voice, sentence) for sentence in sentences]
        write_opus(fixtures / f"{name}.opus", join(parts, gaps_s=[SENTENCE_GAP_S] * (len(parts) - 1)))
    parts = [say(voice, UM[0]), say(voice, UM[1], stretch=UM_STRETCH), say(voice, UM[2])]
    write_opus(fixtures / "um.opus", join(parts, gaps_s=[UM_GAP_S, UM_GAP_S]))

    texts = {f"{name}.opus": " ".join(parts) for name, parts in {**SENTENCES, "um": UM}.items()}
    (fixtures / "texts.json").write_text(json.dumps(texts, indent=2) + "\n", encoding="utf-8")


def say(voice: PiperVoice, text: str, *, stretch: float = 1.0) -> Samples:
    """The text as speech with no silence around it, so that the gaps put between parts are exact."""
    settings = SynthesisConfig(length_scale=stretch, normalize_audio=False)
    spoken = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text, settings)])
    samples: Samples = soxr.resample(spoken, voice.config.sample_rate, SAMPLE_RATE)
    frames = samples[: len(samples) // TRIM_FRAME * TRIM_FRAME].reshape(-1, TRIM_FRAME)
    power = np.mean(frames**2, axis=1)
    audible = np.flatnonzero(power > power.max() * 10 ** (-TRIM_BELOW_PEAK_DB / 10))
    return frames[audible[0] : audible[-1] + 1].ravel()


def join(parts: list[Samples], *, gaps_s: list[float]) -> Samples:
    pieces = [silence(EDGE_SILENCE_S)]
    for part, gap_s in zip(parts, [*gaps_s, EDGE_SILENCE_S], strict=True):
        pieces += [part, silence(gap_s)]
    samples = np.concatenate(pieces)
    return samples * np.float32(PEAK / np.abs(samples).max())


def silence(duration_s: float) -> Samples:
    return np.zeros(round(duration_s * SAMPLE_RATE), dtype=np.float32)


def write_opus(path: Path, samples: Samples) -> None:
    frame = av.AudioFrame.from_ndarray(samples[np.newaxis], format="flt", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    frame.pts = 0
    with av.open(path, "w", format="ogg") as container:
        stream = container.add_stream("libopus", rate=SAMPLE_RATE, layout="mono", bit_rate=OPUS_BITS_PER_S)
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


if __name__ == "__main__":
    main()
