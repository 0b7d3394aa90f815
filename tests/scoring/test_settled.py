"""A recording that has grown is heard only from where it is new."""

import numpy as np
import pytest
from recordings import RATE, speech

from fluentia.acoustic.activity.detector import grid_start
from fluentia.acoustic.whisper.encoder import Encoder
from fluentia.core.memo import KeepingMemo


@pytest.fixture
def encoded_s(monkeypatch):
    lengths, encode = [], Encoder.encode

    def counted(self, samples, **options):
        lengths.append(len(samples) / RATE)
        return encode(self, samples, **options)

    monkeypatch.setattr(Encoder, "encode", counted)
    return lengths


def said(*names):
    return np.concatenate([part for name in names for part in (speech(name), np.zeros(RATE, np.float32))])


def test_only_the_new_speech_is_encoded_and_the_result_is_the_whole_recordings(scorer, encoded_s):
    start, memo = said("passage"), KeepingMemo()
    whole = np.concatenate([start, 0.7 * said("answer")])
    expected, whole_s = scorer.score(whole, RATE), sum(encoded_s)
    scorer.score(start, RATE, _memo=memo)
    encoded_s.clear()
    result = scorer.score(whole, RATE, _memo=memo.next_pass(is_last=True))
    assert 0 < sum(encoded_s) < 0.55 * whole_s
    assert (result.transcript, result.flags, result.voices[1:]) == (
        expected.transcript,
        expected.flags,
        expected.voices[1:],
    )
    assert result.score == pytest.approx(expected.score, abs=0.1)
    for ours, theirs in zip(
        result.pauses + result.stretches, expected.pauses + expected.stretches, strict=True
    ):
        assert (ours.start_s, ours.end_s) == pytest.approx((theirs.start_s, theirs.end_s), abs=0.04)


def test_a_new_peak_at_the_very_end_does_not_undo_the_work(scorer, encoded_s):
    start, memo = said("answer"), KeepingMemo()
    whole = np.concatenate([start, np.zeros(RATE // 2, np.float32)])
    whole[-1003] = 1.01 * np.abs(start).max()
    assert grid_start(whole) != grid_start(start)
    scorer.score(start, RATE, _memo=memo)
    encoded_s.clear()
    assert scorer.score(whole, RATE, _memo=memo.next_pass(is_last=True)).status == "scored"
    assert not encoded_s


def test_a_segment_that_was_cut_off_in_a_word_is_heard_again(scorer):
    whole, memo = said("answer"), KeepingMemo()
    expected = scorer.score(whole, RATE)
    scorer.score(whole[: round((expected.words[-1].end_s - 0.02) * RATE)], RATE, _memo=memo)
    result = scorer.score(whole, RATE, _memo=memo.next_pass(is_last=True))
    assert (result.words, result.score) == (expected.words, expected.score)


def test_a_memo_forgets_what_a_pass_did_not_use():
    first, samples = KeepingMemo(), [np.zeros(3), np.ones(3)]
    for one in samples:
        first.recall("sum", one, lambda: "first")
    second = first.next_pass()
    assert second.recall("sum", samples[0], lambda: "second") == "first"
    third = second.next_pass()
    assert [third.recall("sum", one, lambda: "third") for one in samples] == ["first", "third"]
