from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fluentia.text_models.intents import spoken_form
from fluentia.text_models.intents.mishearing import Mishearer
from fluentia.text_models.intents.words import as_written, find_words, split_sentences


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("Book a table for 4.", "book a table for four"),
        ("I’d come at 7:30!", "i'd come at seven thirty"),
        ("i 'd say it is n't <unk>", "i'd say it isn't <unk>"),
        (" ... ", ""),
    ],
)
def test_transcripts_and_examples_meet_in_one_form(written, said):
    assert spoken_form(written) == said


def test_a_slot_value_keeps_its_spelling_unless_it_cuts_a_token():
    text = 'At 7:30, in "New York".'
    words = find_words(text)
    assert as_written(text, words, 1, 3) == "7:30"
    assert as_written(text, words, 4, 6) == "New York"
    assert as_written(text, words, 0, 2) == "at seven"


def test_running_text_is_cut_into_short_sentences():
    sentences = split_sentences(["Yeah . It 's on page 3.5 , I think ? " + "so " * 20])
    assert [len(words) for words in sentences] == [8, 16, 4]


@pytest.mark.parametrize(
    ("said", "heard"), [("four", "for"), ("rate", "right"), ("playlist", "play list"), ("in to", "into")]
)
def test_words_are_misheard_as_words_that_sound_alike(said, heard):
    mishearer = Mishearer(Random(0))
    assert tuple(heard.split()) in {mishearer.mishear(said.split(), 1) for _ in range(1000)}


def test_the_rate_sets_how_many_words_are_misheard():
    mishearer, words = Mishearer(Random(0)), ["table"] * 2000
    assert mishearer.mishear(words, 0) == tuple(words)
    assert 0.55 < mishearer.mishear(words, 0.3).count("table") / len(words) < 0.8


@settings(deadline=None)
@given(st.text())
def test_any_text_can_be_pronounced_and_misheard(text):
    words = spoken_form(text).split()
    assert bool(Mishearer(Random(0)).mishear(words, 1)) == bool(words)
