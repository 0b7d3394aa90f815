"""CEFR levels, from the cells of a table to what `fluentia consensus` writes."""

import json

import pytest

from fluentia.apps.cli import main
from fluentia.core.version import __version__
from fluentia.errors import DataError, UsageError
from fluentia.raters import consensus, infer_scale, infer_step, read_ratings
from fluentia.raters.levels import parse_score

PANEL = "id,Anne,Marc\na,a2, A2 \nb,B1,b 1\nc,B2+,B2 +\nd,C1,C2\n"


@pytest.fixture
def table(tmp_path):
    def table(text):
        (tmp_path / "ratings.csv").write_text(text, encoding="utf-8")
        return tmp_path / "ratings.csv"

    return table


@pytest.mark.parametrize(
    ("cell", "score"),
    [
        *(("A1", 1), ("c2", 6), ("B2+", 4.5), ("b2 plus", 4.5), ("B2.2", 4.5), ("B1-", 2.75), ("A2/B1", 2.5)),
        *(("pre-A1", 0), ("B1 (threshold)", 3), ("\N{CYRILLIC CAPITAL LETTER VE}2", 4)),
    ],
)
def test_spellings_of_a_level(cell, score):
    assert parse_score(cell) == (score, True)


@pytest.mark.parametrize("cell", ["B3", "D1", "B", "A1/C1", "B2++", "3 - maybe 4", "B1 (or B2)"])
def test_what_is_no_level(cell):
    assert parse_score(cell) is None


def test_levels_are_an_ordered_scale(table):
    ratings = read_ratings(table(PANEL))
    assert ratings.scores.tolist() == [2, 2, 3, 3, 4.5, 4.5, 5, 6]
    assert (infer_scale(ratings), infer_step(ratings)) == ((1, 6), 0.5)
    assert consensus(ratings, method="mean").levels == ("A2", "B1", "B2+", "C1+")


@pytest.mark.parametrize(
    "text",
    [
        "id,rater,level\na,Anne,A2\nb,Anne,C1\n",
        "id,CEFR\na,A2\nb,C1\n",
        "Pupil,Anne\na,A2\nb,C1\n",
        "id,age,score\na,12,A2\nb,13,C1\n",
        "Timestamp,Name,Level [a],Level [b]\n3/1/2026 9:00:00,Anne,A2,C1\n",
    ],
)
def test_levels_in_every_layout(table, text):
    ratings = read_ratings(table(text))
    assert (ratings.ids, ratings.scores.tolist()) == (("a", "b"), [2, 5])
    assert ratings.levels == ("A1", "A2", "B1", "B2", "C1", "C2")


@pytest.mark.parametrize(
    "text", ["id,CEFR level,Anne,Marc\nA1,B1,3,4\nB2,C1,5,4\n", "code,Anne,Marc\nA1,3,4\nB2,5,4\n"]
)
def test_a_pupils_level_or_code_is_no_rating(table, text):
    ratings = read_ratings(table(text))
    assert (ratings.ids, ratings.raters, ratings.levels) == (("A1", "B2"), ("Anne", "Marc"), ())


def test_a_mix_of_numbers_and_levels_is_named(table):
    path = table("id,Anne,Marc,Sofia\na,3,4,B1\nb,2,2,A2\n")
    with pytest.raises(DataError, match=r"mixes numbers and CEFR levels.* by Sofia.* by Anne, Marc"):
        read_ratings(path)
    assert read_ratings(path, raters=["Sofia"]).scores.tolist() == [3, 2]


def test_a_raters_levels_are_not_taken_for_ids(table):
    with pytest.raises(DataError, match="no column of recording ids"):
        read_ratings(table("Anne,Marc\nA2,B1\nB2,B2\nC1,B2\n"))


def test_a_mistyped_level_is_placed(table):
    with pytest.raises(DataError, match=r"not a CEFR level: 'B3' .*row 3, column B"):
        read_ratings(table(PANEL.replace("B1", "B3")))


def test_a_scale_in_levels(table):
    assert read_ratings(table("id,score\na,3\nb,4\n"), scale=("b1", "C1")).levels == ("B1", "B2", "C1")
    with pytest.raises(DataError, match="off the scale A1 to B2"):
        read_ratings(table(PANEL), scale=("A1", "B2"))
    with pytest.raises(DataError, match="--scale A1-C2"):
        read_ratings(table(PANEL), scale=(0, 10))
    with pytest.raises(UsageError, match="two CEFR levels"):
        read_ratings(table(PANEL), scale=("A1", "D4"))


def test_consensus_gives_levels_and_its_output_reads_back(table, tmp_path, capsys):
    output, report = tmp_path / "targets.csv", tmp_path / "raters.html"
    options = ["--scale", "a1-C2", "--method", "mean", "-o", output, "--report", report, "--json"]
    assert main([str(part) for part in ["consensus", table(PANEL), *options]]) == 0
    document = json.loads(capsys.readouterr().out)
    assert (document["version"], document["scale"]) == (__version__, [1, 6])
    assert [row["level"] for row in document["recordings"]] == ["A2", "B1", "B2+", "C1+"]
    assert "Marc: C2" in report.read_text(encoding="utf-8")
    again = read_ratings(output)
    assert [again.level(score) for score in again.scores] == ["A2", "B1", "B2+", "C1+"]


@pytest.mark.parametrize(("encoding", "name"), [("gbk", "张伟"), ("cp1251", "Иван"), ("shift_jis", "田中")])
def test_consensus_takes_an_encoding(tmp_path, capsys, encoding, name):
    path = tmp_path / "ratings.csv"
    path.write_text(f"id,rater1,rater2\n{name},2,3\nb,4,5\n", encoding=encoding)
    main(["consensus", str(path)])
    assert "--encoding" in capsys.readouterr().err
    assert main(["consensus", str(path), "--encoding", encoding]) == 0
    out, err = capsys.readouterr()
    assert f"\n{name},2." in out
    assert "--encoding" not in err
