from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from made_up_timelines import answer

from fluentia import Repair
from fluentia.features.level import RATES, find_level, is_long_answer


def level(timeline, score=7.0, usual_scores=()):
    return find_level(timeline, score, usual_scores)


def test_the_measures_are_the_studys():
    timeline = answer(2, [0.9, 1, 2.9, 3.2])
    timeline = replace(timeline, repairs=(Repair(0, 2, "repetition"),))
    assert {one.name: one.value for one in level(timeline).measures} == {
        "speech_rate": round(56 / 34.8, 2),  # without four repeated syllables, and the pause of 3.2 s
        "silent_pauses": round(3 * 60 / 38, 2),
        "pause_time": round(100 * 7.1 / 38, 2),
    }


def test_each_levels_mean_rate_gives_about_that_level():
    assert [level(answer(rate)).value for rate in RATES] == pytest.approx([1.5, 2, 3, 4, 4.5], abs=0.01)


def test_the_order_is_kept_at_both_ends():
    levels = [level(answer(rate)) for rate in np.arange(0.5, 5, 0.25)]
    assert all(1 < low.value < high.value < 5 for low, high in pairwise(levels))
    assert all(1 <= one.interval[0] <= one.value <= one.interval[1] <= 5 for one in levels)
    assert np.ptp(level(answer(2.02)).interval) > 2  # neighbouring levels overlap widely


def test_a_longer_pause_never_raises_the_level():
    values = [level(answer(2.4, [length_s] * 3)).value for length_s in (0.3, 1, 2.9, 3, 3.5, 6, 12)]
    assert all(longer < shorter for shorter, longer in pairwise(values))


def test_the_score_moves_the_level_a_little_and_the_rate_leads():
    low, usual, high = (level(answer(2.02), score, [(1, 6), (3.04, 8)]).value for score in (0, 7, 10))
    assert 2.59 < low < usual < high < 3.41
    assert usual == pytest.approx(3, abs=0.01)


@pytest.mark.parametrize(
    ("rate", "pauses_s", "meaning"),
    [
        (3.5, [0.4], "quick, with no long pauses"),
        (3, [0.5] * 20 + [1.2] * 6, "slow, with many long pauses"),
        (2.6, [0.7] * 24, "slow, with many short pauses"),
        (2.0, [12], "slow, with long silences"),
        (1.2, [1.2], "very slow, with few long pauses"),
    ],
)
def test_the_meaning_is_true_of_what_was_measured(rate, pauses_s, meaning):
    assert level(answer(rate, pauses_s)).meaning == meaning


@pytest.mark.parametrize(
    ("count", "pauses_s", "is_long"),
    [(30, [], True), (29, [], False), (26, [1, 1], True), (20, [30], False), (8, [2.5] * 6, False)],
)
def test_silence_does_not_make_an_answer_long(count, pauses_s, is_long):
    assert is_long_answer(answer(2, pauses_s, count=count)) == is_long
