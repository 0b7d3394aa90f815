"""What fine-tuning is shown, and the patterns that its linear model reads."""

from itertools import islice

import pytest
import torch

from fluentia.text_models.intents import Example
from fluentia.text_models.intents.network import PatternScorer
from fluentia.text_models.intents.variations import Variations
from fluentia.text_models.intents.vocabulary import pattern_ids

BOOKING = Example.from_text(
    "please book a table for [four people](size) at [the old mill](place) today", "book"
)


def varied(mishearing):
    return [one for batch in islice(Variations([BOOKING], [], mishearing, 0).batches(50), 8) for one in batch]


def test_without_mishearing_an_example_stays_whole():
    assert set(varied(0)) == {BOOKING}


def test_some_examples_lose_a_run_of_words_and_keep_their_slots_in_order():
    examples = varied(0.3)
    short = [one for one in examples if len(one.words) <= len(BOOKING.words) / 2]
    assert 0.02 < len(short) / len(examples) < 0.15
    assert all("<unk>" in one.words for one in short)
    orders = {tuple(phrase.slot for phrase in one.phrases if phrase.slot) for one in examples}
    assert {("size", "place"), ("size",), ()} <= orders <= {("size", "place"), ("size",), ("place",), ()}


def test_the_first_word_is_misheard_more_often_than_a_later_one():
    examples = varied(0.2)
    assert sum("please" in one.words for one in examples) < sum("table" in one.words for one in examples)


def test_patterns_survive_moved_gaps_between_words():
    said, heard, other = (
        set(pattern_ids([text.split()])[0]) for text in ("add a track", "attract", "the bill please")
    )
    assert len(said & heard) >= 5 > len(said & other)


def test_the_hashing_that_stored_models_rely_on_does_not_move():
    assert pattern_ids([["hi"]]).tolist() == [[10644, 13956, 15582, 23510, 24708, 25581, 26023, 30250, 31773]]


def test_a_longer_neighbour_in_a_batch_changes_no_score():
    scorer = PatternScorer(2)
    torch.nn.init.normal_(scorer.weights, generator=torch.Generator().manual_seed(0))
    alone, padded = (
        scorer(torch.from_numpy(pattern_ids(batch)))[0].tolist()
        for batch in ([["hi"]], [["hi"], BOOKING.words])
    )
    assert alone == pytest.approx(padded, abs=1e-5)
