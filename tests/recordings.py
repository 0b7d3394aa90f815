"""The synthetic recordings that ship with the tests."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from fluentia.audio.decode import load_audio
from fluentia.text.spoken import spoken_words

CHECKOUT = Path(__file__).resolve().parents[1]
DATA = CHECKOUT / "tests" / "clips"
EXAMPLE = CHECKOUT / "examples" / "answer.wav"
TEXTS = json.loads((DATA / "texts.json").read_text(encoding="utf-8"))
RATE = 16_000


@cache
def speech(name):
    """The samples of "answer" (the example) or of a file in clips/. Shared between tests, so read-only."""
    samples = load_audio(EXAMPLE if name == "answer" else DATA / f"{name}.opus").samples
    samples.flags.writeable = False
    return samples


def with_pause(samples, at_s, length_s):
    at = round(at_s * RATE)
    return np.concatenate([samples[:at], np.zeros(round(length_s * RATE), np.float32), samples[at:]])


def plain_words(text):
    return [word for token in text.split() for word in spoken_words(token)]
