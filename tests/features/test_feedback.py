import re
from dataclasses import replace

import pytest
from made_up_timelines import answer

from fluentia import Filler, Repair
from fluentia.features.feedback import Coach
from fluentia.features.level import PAUSES_PER_MIN, RATES, find_level
from fluentia.features.measures import measure
from fluentia.features.study_measures import study_measures
from fluentia.scoring.model import load_model
from fluentia.text.reading import compare_reading

FLUENT = load_model().fluent_ranges


def coach(timeline, *, free):
    features = measure(timeline) | study_measures(timeline)
    return Coach(timeline, features, FLUENT, find_level(timeline, 7, ()) if free else None)


def with_slips(timeline):
    words = timeline.words
    return replace(
        timeline,
        words=(
            words[0],
            replace(words[1], text=words[0].text),
            *(replace(one, confidence=0.3) for one in words[3:]),
        ),
        fillers=(Filler(words[2].start_s, words[2].end_s),),
        repairs=(Repair(words[0].start_s, words[0].end_s, "repetition"),),
    )


def test_a_free_answer_is_compared_with_the_next_level():
    pauses, rate = coach(answer(2.2, [1.2, 1.5, 2.4, 1.1, 1.3]), free=True).faults()
    assert (pauses.fluent_value, rate.fluent_value) == (PAUSES_PER_MIN[2], RATES[2])
    assert "level 3" in pauses.message
    assert "2.4 seconds" in pauses.message
    assert pauses.times[0].duration_s == 2.4
    assert "about 103 words a minute, and level 3 is about 121" in rate.message


def test_a_strong_answer_has_praise_and_nothing_to_work_on():
    strong = coach(answer(3.6, [0.5, 0.4, 0.6]), free=True)
    assert strong.faults() == ()
    assert strong.strength().message.startswith("You spoke at a good speed.")


def test_a_reading_names_its_worst_pause_first():
    timeline = answer(3.5, [0.4, 1.3], count=12)
    (remark,) = coach(timeline, free=False).faults()
    assert (remark.feature, remark.times[0].start_s) == ("hesitation_ratio", timeline.pauses[1].start_s)
    assert f'after "{timeline.words[6].text} {timeline.words[7].text}"' in remark.message


def test_words_that_may_be_misheard_are_not_quoted():
    timeline = answer(1.5, [1.5] * 6)
    unsure = coach(
        replace(timeline, words=tuple(replace(one, confidence=0.4) for one in timeline.words)), free=True
    )
    text = " ".join(remark.message for remark in (unsure.strength(), *unsure.faults()))
    assert '"' not in text
    assert "Try to say the words at 0:" in text


def test_a_reading_is_quoted_from_its_prompt():
    timeline, prompt = answer(1.5, [1], count=8), "We saw three ships sail past the pier"
    heard = zip(timeline.words, ["we", "saw", "tree", "sheeps", "sail", "past", "the", "pier"], strict=True)
    timeline = replace(timeline, words=tuple(replace(word, text=text) for word, text in heard))
    reading = compare_reading(prompt, [word.text for word in timeline.words], duration_s=6)
    reader = Coach(timeline, measure(timeline), FLUENT, None, reading)
    assert 'after "three ships"' in reader.faults()[0].message
    assert '"sail past the pier"' in reader.strength().message


@pytest.mark.parametrize("free", [False, True])
@pytest.mark.parametrize("rate", [0.9, 2.2, 4])
@pytest.mark.parametrize("pauses_s", [[], [0.3] * 20, [1.5] * 8, [9]])
@pytest.mark.parametrize("change", [lambda timeline: timeline, with_slips])
def test_each_remark_has_a_place_and_plain_words(free, rate, pauses_s, change):
    timeline = change(answer(rate, pauses_s, count=24))
    strength, faults = coach(timeline, free=free).strength(), coach(timeline, free=free).faults()
    assert len(faults) <= 2
    assert all("try to" in fault.message.lower() for fault in faults)
    for remark in (strength, *faults):
        assert timeline.covers(remark.times[0])
        assert re.search(r"\d:\d\d", remark.message)
        assert not re.search("%|syllable|clause|hesitat|recogniser|_", remark.message.lower())
