from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fluentia.acoustic.whisper.word_times import WordToPlace, place_words


def test_words_go_where_the_decoder_listened():
    attention = np.full((1, 3, 100), 1e-4, np.float32)
    for token, (start, end) in enumerate([(0, 20), (20, 66), (66, 100)]):
        attention[0, token, start:end] = 1
    placed = place_words([WordToPlace([row], 1, False) for row in range(3)], attention, np.ones(200, bool))
    assert np.abs(np.array(placed) - [(0, 48), (48, 140), (140, 200)]).max() <= 4


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(5, 60), st.integers(25, 40)), min_size=1, max_size=5), st.integers(1, 12)
)
def test_words_are_in_order_and_never_cross_a_pause(runs, word_count):
    speech = np.concatenate([np.r_[np.ones(talk, bool), np.zeros(rest, bool)] for talk, rest in runs])
    attention = np.random.default_rng(word_count).random((2, word_count, len(speech) // 2), np.float32)
    placed = place_words(
        [WordToPlace([row], 1 + row % 3, False) for row in range(word_count)], attention, speech
    )
    assert len(placed) == word_count or (not placed and speech.sum() < 2 * word_count)
    assert all(start < end and speech[start:end].all() for start, end in placed)
    assert all(one[1] <= other[0] for one, other in pairwise(placed))
