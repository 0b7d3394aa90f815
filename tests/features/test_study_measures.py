from dataclasses import replace

import pytest
from made_up_timelines import answer
from recordings import CHECKOUT

from fluentia import Pause, Repair, Span
from fluentia.features.pause_threshold import with_min_pause
from fluentia.features.study_measures import STUDY_MEASURES, study_measures


def test_every_measure_of_a_known_timeline():
    timeline = answer(2, [0.5, 1.5, 3], count=20).with_positions({14: True})
    repairs = (Repair(0, 1, "repetition"), Repair(3, 3.5, "self_correction"))
    assert study_measures(replace(timeline, repairs=repairs, nuclei_s=(1, 2))) == pytest.approx(
        {
            "speaking_time_s": 10,
            "pause_time_s": 5,
            "nucleus_count": 2,
            "mean_syllable_duration_s": 0.5,
            "pruned_word_count": 17,
            "pruned_syllable_count": 17,
            "pruned_words_per_s": 17 / 15,
            "pruned_syllables_per_s": 17 / 15,
            "pruned_articulation_rate": 1.7,
            "repair_count": 2,
            "repair_repetitions": 1,
            "repair_false_starts": 0,
            "repair_self_corrections": 1,
            "repairs_per_min": 8,
            "mid_clause_pause_mean_s": 1,
            "boundary_pause_mean_s": 3,
        }
    )


def test_every_measure_is_documented():
    manual = (CHECKOUT / "docs" / "features.md").read_text(encoding="utf-8")
    assert [name for name in STUDY_MEASURES if f"`{name}`" not in manual] == []


def test_a_higher_threshold_takes_short_pauses_for_speech():
    changed = with_min_pause(answer(2, [0.3, 0.4, 1], count=20), 0.4)
    assert [pause.duration_s for pause in changed.pauses] == [0.4, 1]
    assert changed.speech_s == pytest.approx(10.3)


def test_a_lower_threshold_finds_more_and_moves_words_out_of_them():
    timeline = replace(answer(2, [1], count=20), short_silences=(Span(0.9, 1.1), Span(2, 2.15)))
    changed = with_min_pause(timeline, 0.2)
    assert changed.pauses == (Pause(0.9, 1.1, "mid_clause"), *timeline.pauses)
    assert (changed.words[1].end_s, changed.words[2].start_s) == (0.9, 1.1)
