"""Tagging a text of any length with an encoder that sees only so much."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fluentia.text.punctuation.marks import MARKS, NONE
from fluentia.text.punctuation.pieces import Pieces, WordSplitter

WINDOW = 128  # sub-tokens, with the special ones
_ROWS_A_CALL = 128

Tag = Callable[[NDArray[np.int64]], NDArray[np.float32]]  # (rows, length) ids → (rows, length, marks) logits


def word_logits(pieces: Pieces, splitter: WordSplitter, tag: Tag, window: int) -> NDArray[np.float32]:
    """(words, marks). Windows overlap by a quarter, and a word is read where it is furthest from an edge."""
    logits = np.full((len(pieces.last), len(MARKS)), -np.inf, np.float32)
    logits[:, NONE] = 0
    if not (total := len(pieces.ids)):
        return logits
    length = min(window - splitter.frame_length, total)
    count = 1 + -(-(total - length) // (length - length // 4))
    starts = np.linspace(0, total - length, count).round().astype(np.int64)
    batches = np.split(starts, range(_ROWS_A_CALL, count, _ROWS_A_CALL))
    tagged = np.concatenate(
        [tag(splitter.frame(pieces.ids[at[:, None] + np.arange(length)])) for at in batches]
    )
    places = pieces.last[pieces.last >= 0]
    rows = np.searchsorted((starts[:-1] + length + starts[1:]) // 2, places, side="right")
    logits[pieces.last >= 0] = tagged[rows, places - starts[rows] + splitter.opening_length]
    return logits
