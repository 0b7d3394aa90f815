import numpy as np
import pytest

from fluentia.text_models.intents import Example, Slot
from fluentia.text_models.intents.labels import Labels, join_neighbours
from fluentia.text_models.intents.words import find_words

LABELS = Labels({"book": ["time"], "order": ["dish"]}, least_similarity=0.5)
TEXT = "green tea coffee"


def interpret(similarities, tag_scores):
    """The tags are: outside, dish begins, dish goes on, time begins, time goes on."""
    return LABELS.interpret(TEXT, find_words(TEXT), np.array(similarities), np.array(tag_scores))


@pytest.mark.parametrize(
    ("least", "values"), [(0, ["green", "tea", "coffee"]), (0.6, ["green", "tea"]), (0.8, [])]
)
def test_an_unsure_slot_is_left_out_whole(least, values):
    labels = Labels({"order": ["dish", "drink"]}, 0.5, least_slot_confidence=least)
    chances = [[0.04, 0.5, 0.44, 0.01, 0.01], [0.4, 0.5, 0.01, 0.08, 0.01], [0.4, 0.03, 0.01, 0.55, 0.01]]
    found = labels.interpret(TEXT, find_words(TEXT), np.array([0.9]), np.log(chances))
    assert [slot.value for slot in found.slots] == values


def test_a_slot_cannot_go_on_before_it_has_begun():
    found = interpret([0.1, 0.9], [[2, 1, 0, 0, 0], [0, 0, 5, 0, 0], [0, 3, 1, 0, 0]])
    assert found.slots == (Slot("dish", "green tea"), Slot("dish", "coffee"))


def test_only_the_slots_of_the_intent_are_given():
    found = interpret([0.9, 0.1], [[1, 9, 0, 0, 0], [1, 0, 9, 0, 0], [0, 9, 0, 1, 0]])
    assert (found.intent, found.slots) == ("book", (Slot("time", "coffee"),))


def test_what_is_far_from_every_intent_is_none_without_slots():
    found = interpret([-0.5, 0.49], [[0, 9, 0, 0, 0]] * 3)
    assert (found.intent, found.slots) == (None, ())
    assert 0.4 < found.confidence < 0.5


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("to San  Francisco please", ["San Francisco"]),
        ("to San, Francisco", ["San", "Francisco"]),
        ("to San or Francisco", ["San", "Francisco"]),
    ],
)
def test_neighbouring_words_of_a_slot_are_one_value(text, values):
    found = join_neighbours([Slot("city", "San"), Slot("city", "Francisco")], text)
    assert found == tuple(Slot("city", value) for value in values)


def test_neighbours_in_different_slots_stay_apart():
    slots = (Slot("size", "four"), Slot("time", "tonight"))
    assert join_neighbours(slots, "for four tonight") == slots


@pytest.mark.parametrize(
    ("slot", "heard", "given"),
    [
        ("size", "For", "four"),
        ("size", "4", "4"),
        ("size", "fourteen", "fourteen"),
        ("place", "for", "for"),
        ("place", "Steak House", "steakhouse"),
        ("place", "steak houses", "steak houses"),
        ("place", "Wales", "Wales"),
        ("place", "上海", "上海"),
    ],
)
def test_a_value_that_sounds_just_like_an_examples_is_spelt_like_it(slot, heard, given):
    texts = ["[four](size) at a [steakhouse](place)", "[fifteen](size) in [北京](place)"]
    texts += ["[whales](place)", "[whales](place)", "[wales](place)"]
    labels = Labels.of([Example.from_text(text, "book") for text in texts], 0.5)
    assert labels.respelt([Slot(slot, heard)]) == (Slot(slot, given),)
