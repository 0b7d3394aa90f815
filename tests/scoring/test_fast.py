"""Scoring with no transcript. tests/scoring/test_trust.py holds it to the full model's limits."""

import csv
import json

import numpy as np
import pytest
from recordings import EXAMPLE, RATE, speech, with_pause

from fluentia import Scorer, UsageError
from fluentia.apps.cli import main
from fluentia.features.measures import without_words


@pytest.mark.parametrize("name", ["answer", "sentence", "passage"])
def test_it_measures_the_same_pauses_and_scores_alike(scorer, fast_scorer, name):
    full, fast = (one.score(speech(name), RATE) for one in (scorer, fast_scorer))
    assert (fast.fast, fast.transcript, fast.words, fast.feedback) == (True, "", (), ())
    assert fast.features == without_words(full.features), "so training may take them from the full front end"
    assert [pause.start_s for pause in fast.pauses] == [pause.start_s for pause in full.pauses]
    assert not any(pause.position for pause in fast.pauses)
    assert fast.score == pytest.approx(full.score, abs=0.6)
    assert fast.interval[0] < fast.score < fast.interval[1]


def test_a_long_stall_costs_a_native_voice(fast_scorer):
    stalled = with_pause(speech("sentence"), 1.3, 6)
    assert fast_scorer.score(stalled, RATE).score < fast_scorer.score(speech("sentence"), RATE).score - 2


def test_a_filler_alone_is_unscorable(scorer, fast_scorer):
    (filler,) = scorer.score(speech("um"), RATE).fillers
    alone = np.pad(speech("um")[round(filler.start_s * RATE) : round(filler.end_s * RATE)], RATE)
    assert fast_scorer.score(alone, RATE).status == "unscorable"


def test_what_needs_words_is_refused(scorer, fast_scorer):
    for attempt in (
        lambda: fast_scorer.score(EXAMPLE, text="Last summer"),
        lambda: Scorer("en-1-features", fast=True),
        lambda: Scorer(fast=True, intents="any"),
    ):
        with pytest.raises(UsageError, match="the words"):
            attempt()
    with pytest.raises(UsageError, match="its own `listen`"):
        scorer.assess(fast_scorer.listen(EXAMPLE))


def test_the_commands_agree_and_a_fast_row_is_not_taken_for_a_full_one(tmp_path, capsys):
    (tmp_path / "list.csv").write_text(f"file,speaker,text\n{EXAMPLE},ann,Last summer I visited.")
    batch = ["batch", str(tmp_path / "list.csv"), "-o", str(tmp_path / "out.csv")]

    def row(name):
        return next(csv.DictReader((tmp_path / name).read_text(encoding="utf-8-sig").splitlines()))

    assert main([*batch, "--fast", "--by-speaker", str(tmp_path / "by.csv")]) == 0
    assert "prompts are not used" in capsys.readouterr().err
    assert main(["score", str(EXAMPLE), "--fast", "--json"]) == 0
    assert float(row("out.csv")["score"]) == json.loads(capsys.readouterr().out)["score"]
    for name in ("out.csv", "by.csv"):
        assert (row(name)["word_count"], float(row(name)["pause_count"])) == ("", 2)
    assert main(["score", str(EXAMPLE), "--fast"]) == 0
    assert "Transcript" not in capsys.readouterr().out
    assert main(batch) == 0
    assert "grandmother" in row("out.csv")["transcript"]
