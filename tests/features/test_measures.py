from dataclasses import replace

import numpy as np
import pytest
from recordings import CHECKOUT

from fluentia.features.measures import hesitation, hesitations_s, measure
from fluentia.features.timeline import Filler, Pause, Timeline, Word

TIMELINE = Timeline(
    1.0,
    11.0,
    pauses=(Pause(1.5, 1.8), Pause(5.0, 6.0), Pause(7.0, 7.7)),
    words=(
        Word(1.0, 1.5, "I", 0.5),
        Word(1.8, 2.0, "I", 0.7),
        Word(2.0, 3.0, "paid", 0.9),
        Word(3.0, 5.0, "$43,000.", 0.9),
        Word(6.0, 7.0, "In", 1.0),
        Word(8.5, 11.0, "1984.", 0.8),
    ),
    fillers=(Filler(7.7, 8.5),),
    nuclei_s=tuple(np.linspace(2, 5, 20)),
)
TIMELINE = replace(TIMELINE, sentence_ends=frozenset(TIMELINE.words[3::2]))


def test_every_feature_of_a_known_timeline():
    pitch_hz = 200 * 2 ** (np.linspace(-5, 5, 101) / 12)
    assert measure(replace(TIMELINE, pitch_hz=pitch_hz)) == pytest.approx(
        {
            "duration_s": 10,
            "word_count": 11,  # I I paid forty three thousand dollars in nineteen eighty four
            "syllable_count": 16,
            "words_per_s": 1.1,
            "syllables_per_s": 1.6,
            "articulation_rate": 2,
            "acoustic_articulation_rate": 2.5,
            "phonation_ratio": 0.8,
            "pause_count": 3,
            "pauses_per_min": 18,
            "pause_mean_s": 2 / 3,
            "pause_max_s": 1,
            "long_pause_count": 2,
            "long_pauses_per_min": 12,
            "long_pause_mean_s": 0.85,
            "long_pause_max_s": 1,
            "hesitation_ratio": 0.12,
            "mean_length_of_run": 4,
            "repetition_count": 1,
            "repetitions_per_min": 6,
            "filler_count": 1,
            "fillers_per_min": 6,
            "pitch_range_semitones": 8,
            "recogniser_confidence": 0.8,
        }
    )


def test_a_breath_after_a_sentence_is_no_hesitation():
    assert hesitations_s(TIMELINE) == pytest.approx([0.3, 0.2, 0.7])


def test_a_corrected_timeline_needs_no_model():
    corrected = replace(TIMELINE, pauses=TIMELINE.pauses[1:], words=TIMELINE.words[1:], fillers=())
    before, after = measure(TIMELINE), measure(corrected)
    counts = ("pause_count", "word_count", "repetition_count", "filler_count", "long_pause_count")
    assert [before[name] - after[name] for name in counts] == [1, 1, 1, 1, 0]
    assert after["phonation_ratio"] == pytest.approx(0.83)


def test_pauses_are_counted_by_position_once_each_has_one():
    assert "boundary_pause_count" not in measure(TIMELINE.with_positions({0: False, 3: True}))
    found = measure(TIMELINE.with_positions({0: False, 3: True, 4: False}))
    assert (found["mid_clause_pause_count"], found["boundary_pauses_per_min"]) == (2, 6)


def test_a_timeline_with_no_words_has_only_the_signals_measures():
    full, wordless = measure(TIMELINE), measure(replace(TIMELINE, words=(), transcribed=False))
    assert wordless.items() < full.items()
    assert {"word_count", "hesitation_ratio", "recogniser_confidence"}.isdisjoint(wordless)


def test_half_a_second_is_a_long_pause_despite_rounding():
    assert measure(replace(TIMELINE, pauses=(Pause(3.6, 4.1),)))["long_pause_count"] == 1


def test_every_feature_is_documented():
    manual = (CHECKOUT / "docs" / "features.md").read_text(encoding="utf-8")
    assert [name for name in measure(TIMELINE) if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("speech_s", "pauses_s", "hesitation_s"),
    [(3, [], 0), (2, [1], 0.2), (3, [0.5, 0.4], 0.4), (6, [0.5, 0.4], 0), (6, [2, 1, 1], 3), (12, [2], 1.2)],
)
def test_with_no_words_longer_speech_is_allowed_more_breaths(speech_s, pauses_s, hesitation_s):
    duration_s = speech_s + sum(pauses_s)
    features = {
        "duration_s": duration_s,
        "phonation_ratio": speech_s / duration_s,
        "pause_count": len(pauses_s),
        "pause_max_s": max(pauses_s, default=0),
    }
    assert hesitation(features) * duration_s == pytest.approx(hesitation_s, abs=1e-9)
