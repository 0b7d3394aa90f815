"""A level from 1 to 5 for free speech, against published norms. docs/level.md gives the method.

Brown, Iwashita and McNamara (2005), TOEFL Monograph MS-29, table E12.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fluentia.features.study_measures import pruned_syllable_count
from fluentia.features.timeline import Pause, Timeline

LEAST_SPEECH_S = 15
COUNTED_PAUSE_S = 1.0
BASIS = (
    "The levels are adults' norms from one study (Brown, Iwashita and McNamara 2005). They are not CEFR "
    "levels, and no rater has checked Fluentia's level."
)
# The mean at each level.
RATES = (1.32, 1.66, 2.02, 2.36, 2.83)
PAUSES_PER_MIN = (5.98, 5.13, 3.93, 3.04, 1.49)
PAUSE_PERCENTS = (24.78, 18.68, 11.22, 7.79, 3.81)

_LEVELS = (1, 2, 3, 4, 5)
_RATE_SD = 0.46  # within a level
_RATE_STEP = (RATES[-1] - RATES[0]) / 4
_LEFT_OUT_PAUSE_S = 3.0
_SHARE_OF_THE_REST = 0.25  # of such a pause, past those seconds
_LEAST_SOUND_S = 6  # a few words with gaps between them are no answer of 15 s
_LEVELS_A_POINT, _MOST_FROM_THE_SCORE = 0.25, 0.4
_PACES = ("very slow", "slow", "at a moderate pace", "fairly quick", "quick")


@dataclass(frozen=True)
class NormedMeasure:
    name: str
    label: str  # for people
    value: float
    norms: tuple[float, ...]  # the means of levels 1 to 5


@dataclass(frozen=True)
class Level:
    value: float
    meaning: str  # the pace and the pauses that were measured, in words
    interval: tuple[float, float]
    measures: tuple[NormedMeasure, ...]
    basis: str = BASIS

    def measure(self, name: str) -> NormedMeasure:
        return next(one for one in self.measures if one.name == name)


def answer_s(timeline: Timeline) -> float:
    """How long the learner spoke, as the study counts it: without the pauses of 3 s or more."""
    lengths_s = (pause.duration_s for pause in timeline.pauses)
    return timeline.duration_s - sum(length_s for length_s in lengths_s if length_s >= _LEFT_OUT_PAUSE_S)


def is_long_answer(timeline: Timeline) -> bool:
    return answer_s(timeline) >= LEAST_SPEECH_S and timeline.speech_s >= _LEAST_SOUND_S


def counted_pauses(timeline: Timeline) -> list[Pause]:
    return [pause for pause in timeline.pauses if pause.duration_s >= COUNTED_PAUSE_S]


def leading_rate(timeline: Timeline) -> float:
    """The study's rate, except that the longest pauses still cost time. Else silence would raise a level."""
    past_s = sum(max(pause.duration_s - _LEFT_OUT_PAUSE_S, 0) for pause in timeline.pauses)
    return pruned_syllable_count(timeline) / (timeline.duration_s - (1 - _SHARE_OF_THE_REST) * past_s)


def find_level(timeline: Timeline, score: float, usual_scores: Sequence[tuple[float, float]]) -> Level:
    """`usual_scores` has points of (rate, the network's usual `score`). With none, the rate alone decides."""
    rate = leading_rate(timeline)
    place = by_rate = _place_of(rate)
    if usual_scores:
        rates, scores = np.transpose(usual_scores)
        surprise = _LEVELS_A_POINT * (score - float(np.interp(rate, rates, scores)))
        place += _MOST_FROM_THE_SCORE * math.tanh(surprise / _MOST_FROM_THE_SCORE)
    value, (low, high) = _on_scale(place), _likely_levels(rate + (place - by_rate) * _RATE_STEP)
    per_min, percent = _pause_measures(timeline)
    study_rate = pruned_syllable_count(timeline) / answer_s(timeline)
    return Level(
        value,
        f"{_PACES[min(max(round(by_rate), 1), 5) - 1]}, with {describe_pauses(timeline)}",
        (min(low, value), max(high, value)),
        (
            NormedMeasure("speech_rate", "syllables a second", round(study_rate, 2), RATES),
            NormedMeasure(
                "silent_pauses", "pauses of 1 s or more, a minute", round(per_min, 2), PAUSES_PER_MIN
            ),
            NormedMeasure("pause_time", "% of the time in them", round(percent, 2), PAUSE_PERCENTS),
        ),
    )


def _place_of(rate: float) -> float:
    """Among the levels' means, and on past the first and the last."""
    beyond = rate - min(max(rate, RATES[0]), RATES[-1])
    return float(np.interp(rate, RATES, _LEVELS)) + beyond / _RATE_STEP


def _on_scale(place: float) -> float:
    """Below 2 and above 4 the scale is squeezed, so that 1 and 5 are never reached and no answers tie.

    That is also about the mean level of the study's speakers who had such a rate.
    """
    middle = min(max(place, 2), 4)
    return round(middle + (place - middle) / (1 + abs(place - middle)), 2)


def _likely_levels(rate: float) -> tuple[float, float]:
    """Where nine in ten of the study's speakers with this rate were."""
    distances = ((rate - np.array(RATES)) / _RATE_SD) ** 2 / 2
    shares = np.cumsum(np.r_[0, np.exp(distances.min() - distances)])
    low, high = np.interp([0.05, 0.95], shares / shares[-1], np.arange(0.5, 6)).clip(1, 5).round(2).tolist()
    return low, high


def _pause_measures(timeline: Timeline) -> tuple[float, float]:
    """The study's two: pauses a minute, and their percentage of the time."""
    lengths_s = [pause.duration_s for pause in counted_pauses(timeline)]
    return 60 * len(lengths_s) / timeline.duration_s, 100 * sum(lengths_s) / timeline.duration_s


def describe_pauses(timeline: Timeline) -> str:
    per_min, percent = _pause_measures(timeline)
    if per_min >= PAUSES_PER_MIN[1]:
        return "many long pauses"
    if percent >= PAUSE_PERCENTS[1]:
        return "long silences"
    if len(timeline.pauses) / timeline.duration_s >= 1 / 3:
        return "many short pauses" + (" and some long ones" if per_min else "")
    return (
        "some long pauses"
        if per_min >= PAUSES_PER_MIN[3]
        else "few long pauses"
        if per_min
        else "no long pauses"
    )
