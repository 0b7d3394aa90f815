from itertools import pairwise

import numpy as np
import pytest
from made_up_results import (
    earlier_result,
    fast_result,
    pronounced_result,
    scored_result,
    unscorable_result,
    word,
)
from praatio.textgrid import openTextgrid
from recordings import RATE, speech

from fluentia import __version__
from fluentia.errors import UsageError
from fluentia.reports.textgrid import textgrid


@pytest.fixture
def read_back(tmp_path):
    def read(assessment, *, blanks=False):
        path = tmp_path / "grid.TextGrid"
        path.write_text(textgrid(assessment), encoding="utf-8")
        grid = openTextgrid(str(path), includeEmptyIntervals=blanks, reportingMode="error")
        return {tier.name: [tuple(entry) for entry in tier.entries] for tier in grid.tiers}

    return read


def test_praatio_reads_every_tier(read_back):
    assert read_back(scored_result()) == {
        "words": [
            (0.5, 1, "We"),
            (1, 1.5, "cooked"),
            (2.4, 3, "dinner."),
            (4, 4.5, "Then"),
            (5, 6, "slept."),
        ],
        "pauses": [(1.5, 2.4, "mid_clause"), (3, 4, "boundary")],
        "runs": [(0.5, 1.5, "We cooked"), (2.4, 3, "dinner."), (4, 6, "Then slept.")],
        "fillers": [(4.5, 5, "filler")],
        "repairs": [],
        "about": [(0, 7.5, f"Fluentia {__version__}, model en-1, --language en")],
        "nuclei": [],
    }


def test_phones_and_repairs_come_after_the_other_tiers(read_back):
    tiers = read_back(pronounced_result())
    assert list(tiers)[:7] == ["words", "pauses", "runs", "fillers", "phones", "phone_scores", "repairs"]
    assert tiers["phones"][:3] == [(1.2, 1.35, "W"), (1.35, 1.5, "IY"), (1.5, 1.6, "TH")]
    assert tiers["phone_scores"][1:3] == [(1.35, 1.5, "2.0"), (1.5, 1.6, "0.2 (heard S)")]
    assert tiers["repairs"] == [
        (0.5, 1.2, "repetition"),
        (1.9, 2.1, "false_start"),
        (4, 4.3, "self_correction"),
    ]
    assert list(read_back(earlier_result(pronounced_result())).items())[:4] == list(tiers.items())[:4]


def test_a_real_assessment_covers_its_recording_without_gaps(read_back, scorer):
    samples = np.concatenate([speech("um"), np.zeros(2 * RATE, np.float32)])
    result = scorer.score(samples, RATE)
    tiers = read_back(result.to_dict(), blanks=True)
    assert [at_s for at_s, _ in tiers.pop("nuclei")] == list(result.nuclei_s)
    for tier in tiers.values():
        assert tier[0][0] == 0
        assert tier[-1][1] == pytest.approx(len(samples) / RATE, abs=0.001)
        assert all(before[1] == after[0] for before, after in pairwise(tier))
    for name in ("words", "runs"):
        assert " ".join(label for _, _, label in tiers[name] if label) == result.transcript
    assert sum(bool(label) for _, _, label in tiers["runs"]) == len(result.pauses) + 1


@pytest.mark.parametrize("text", ['"quoted"', 'a""b', "naïve", "日本語", "😀", "!bang", "back\\slash", "<b>"])
def test_a_word_stays_text(read_back, text):
    tiers = read_back(scored_result(words=[word(text, 0.5, 1.5)]))
    assert tiers["words"] == [(0.5, 1.5, text)]
    assert tiers["runs"][0] == (0.5, 1.5, text)


def test_a_word_with_no_length_joins_its_neighbour(read_back):
    words = [word("a", 0.5, 0.5), word("big", 0.5, 1.1), word("red", 1, 1.5), word("bus", 1.5, 1.5)]
    assert read_back(scored_result(words=words))["words"] == [(0.5, 1.1, "a big"), (1.1, 1.5, "red bus")]


def test_runs_have_no_spaces_in_a_language_without_them(read_back):
    result = scored_result(language="zh", words=[word("你", 0.5, 1), word("好", 1, 1.5)])
    assert read_back(result)["runs"][0][2] == "你好"


def test_a_fast_result_has_pauses_and_runs(read_back):
    assert dict(list(read_back(fast_result()).items())[:4]) == {
        "words": [],
        "pauses": [(1.5, 2.4, "pause"), (3, 4, "pause")],
        "runs": [(0.5, 1.5, "run"), (2.4, 3, "run"), (4, 6, "run")],
        "fillers": [],
    }


def test_an_unscorable_result_has_empty_tiers(read_back):
    assert list(read_back(unscorable_result(), blanks=True).values())[:4] == [[(0, 7.5, "")]] * 4


def test_an_unread_recording_has_no_grid():
    with pytest.raises(UsageError, match="the file is empty"):
        textgrid(unscorable_result(status="error", reason="the file is empty"))
