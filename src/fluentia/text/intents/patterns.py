"""A sentence as a set of short runs of words and of phonemes.

A recogniser often keeps the sounds and moves the gaps between words: "add a track" becomes "attract". Runs of
phonemes survive that, where an encoder that reads word by word loses both words.
"""

import zlib
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fluentia.text.intents.lexicon import pronounce

BUCKETS = 2**15  # stored models depend on this and on the hashing. Bucket 0 is padding
_RUN_LENGTHS = (2, 3, 4)  # phonemes
_EDGE, _NO_SOUND = b"\xff", b"\xfe"


def pattern_ids(sentences: Sequence[Sequence[str]]) -> NDArray[np.int64]:
    """A padded row for each sentence."""
    rows = [sorted({1 + zlib.crc32(run) % (BUCKETS - 1) for run in _runs(words)}) for words in sentences]
    ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
    for padded, row in zip(ids, rows, strict=True):
        padded[: len(row)] = row
    return ids


def _runs(words: Sequence[str]) -> list[bytes]:
    written = [word.encode(errors="replace") for word in words]
    pairs = map(b" ".join, pairwise([_EDGE, *written, _EDGE]))
    sounds = _EDGE + b"".join(pronounce(word) or _NO_SOUND for word in words) + _EDGE
    runs = (sounds[at : at + length] for length in _RUN_LENGTHS for at in range(len(sounds) - length + 1))
    return [*written, *pairs, *(_NO_SOUND + run for run in runs)]  # the mark keeps sounds apart from letters
