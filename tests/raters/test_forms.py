"""Google Forms exports, and the ordinary tables that look a little like them."""

import openpyxl
import pytest

from fluentia.errors import DataError
from fluentia.raters import consensus, read_ratings

PANEL = {"Anne": (4, 2, 5), "Marc": (5, 1, 4), "Sofia": (4, 2, 4)}
RECORDINGS = ("rec01", "rec02", "rec03")
EXPECTED = {(r, name): score for name, row in PANEL.items() for r, score in zip(RECORDINGS, row, strict=True)}
TIME = "3/1/2026 10:{n:02}:02"


def long_form(header, row):
    rows = (row.format(n=n, rec=r, name=name, score=s) for n, ((r, name), s) in enumerate(EXPECTED.items()))
    return "\n".join([header, *rows, ""])


def grid_form(header, row, question="Rate the fluency [{}]", answer="{}"):
    lines = [",".join([header, *map(question.format, RECORDINGS)])]
    for n, (name, scores) in enumerate(PANEL.items()):
        lines.append(",".join([row.format(n=n, name=name), *map(answer.format, scores)]))
    return "\n".join([*lines, ""])


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "form.csv").write_text(text, encoding="utf-8")
        return read_ratings(tmp_path / "form.csv", **options)

    return read


def cells(ratings):
    rows = zip(ratings.id_index, ratings.rater_index, ratings.scores, strict=True)
    return {(ratings.ids[at], ratings.raters[rater].split("@")[0]): score for at, rater, score in rows}


ROW = TIME + ",{name},{rec},{score}"
LONG = long_form("Timestamp,Name,Which recording did you hear?,Fluency", ROW)
GRID = grid_form("Timestamp,Name", TIME + ",{name}")
FORMS = {
    "long": LONG,
    "no timestamp": long_form("Name,Which recording did you hear?,Fluency", "{name},{rec},{score}"),
    "short titles": long_form("Name,Recording,Fluency", "{name},{rec},{score}"),
    "address": long_form(
        "Timestamp,Email Address,Audio clip,How fluent is the speaker?", TIME + ",{name}@a.test,{rec},{score}"
    ),
    "quiz": long_form(
        "Timestamp,Username,Total score,Recording,Rate it,Rate it [Score],Rate it [Feedback]",
        "2026/03/01 10:{n:02}:02 AM GMT+1,{name}@a.test,0.00 / 0,{rec},{score},-- / 0,",
    ),
    "other questions": long_form(
        "Timestamp,Your name,Your age,Is the audio clear?,Student name,Accuracy,Fluency (1-5),Any comments?",
        TIME + ",{name},40,yes,{rec},3,{score},2",
    ),
    "labelled choices": long_form("Timestamp,Name,Recording,Fluency", ROW + " - as described"),
    "french": long_form(
        "Horodateur,Votre nom,Quel enregistrement ?,Aisance", "01/03/2026 10:{n:02}:02,{name},{rec},{score}"
    ),
    "unknown words": long_form(
        "Tidsstämpel,Name,Inspelning,Flyt", "2026-03-01 10.{n:02}.02,{name},{rec},{score}"
    ),
    "grid": GRID,
    "grid without timestamp": grid_form("Name", "{name}"),
    "grid of a quiz": grid_form("Timestamp,Email Address,Score", TIME + ",{name}@a.test,0 / 0"),
    "grid with comments": grid_form("Timestamp,Name,Comments,Years of teaching", TIME + ",{name},fine,3"),
    "two grids": grid_form("Timestamp,Name", TIME + ",{name}", "Accuracy [{0}],Fluency [{0}]", "1,{}"),
    "a grid each": grid_form("Timestamp,Name", TIME + ",{name}", "{0} [Accuracy],{0} [Fluency]", "1,{}"),
    "a question each": grid_form("Timestamp,Name", TIME + ",{name}", "How fluent is {}?"),
    "raters in rows": grid_form("Rater", "{name}", "{}"),
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_ratings(read, text):
    assert cells(read(text)) == EXPECTED


def test_a_quiz_in_a_workbook_holds_its_points_as_numbers(tmp_path):
    book = openpyxl.Workbook()
    text = long_form("Timestamp,Score,Name,Recording,How fluent?", TIME + ",0,{name},{rec},{score}")
    for line in text.splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "form.xlsx")
    assert cells(read_ratings(tmp_path / "form.xlsx")) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [long_form("Timestamp,Which recording?,Fluency", TIME + ",{rec},{score}"), grid_form("Timestamp", TIME)],
)
def test_in_an_anonymous_form_each_row_is_a_rater(read, text):
    ratings = read(text)
    assert (ratings.ids, len(ratings)) == (RECORDINGS, 9)
    assert consensus(ratings).scores == pytest.approx([13 / 3, 5 / 3, 13 / 3], abs=0.1)


@pytest.mark.parametrize(("form", "again"), [(LONG, "Anne,rec01,{}"), (GRID, "Anne,{},2,5")])
def test_a_rater_who_submits_twice(read, form, again):
    assert cells(read(f"{form}3/2/2026 9:00:00,{again.format(4)}")) == EXPECTED
    changed = f"{form}3/2/2026 9:00:00,{again.format(3)}"
    with pytest.raises(DataError, match=r"(?s)Anne.*--average-repeats"):
        read(changed)
    assert cells(read(changed, average_repeats=True)) == {**EXPECTED, ("rec01", "Anne"): 3.5}


@pytest.mark.parametrize("name", ["anne", "Anne.", "\N{FULLWIDTH LATIN CAPITAL LETTER A}nne"])
def test_a_name_typed_another_way_is_one_rater(read, name):
    assert cells(read(LONG.replace("Anne,rec02", f"{name},rec02"))) == EXPECTED


def test_raters_can_be_chosen_from_a_grid(read):
    assert read(GRID, raters=["Anne", "sofia"]).raters == ("Anne", "Sofia")


def test_a_name_that_may_be_a_rater_or_a_recording_is_pointed_out(read):
    text = grid_form("Name", "{name}", "{}")
    assert "unclear whether column A (Name) names raters or recordings" in read(text).warnings[0]
    assert "--raters-in-rows" in read(text).warnings[0]
    assert cells(read(text, raters_in_rows=True)) == EXPECTED
    assert not any("unclear" in warning for warning in read(text, id_column="Name").warnings)


@pytest.mark.parametrize(
    "text",
    [long_form("Timestamp,Name,Fluency", TIME + ",{name},{score}"), LONG.replace(LONG[15:44], "Task")],
)
def test_the_doubt_is_part_of_the_error_that_it_leads_to(read, text):
    with pytest.raises(DataError, match=r"unclear whether column B \(Name\) names raters or recordings"):
        read(text)


def test_a_grid_answered_in_words_quotes_them(read):
    with pytest.raises(DataError, match="not a number: 'Good'"):
        read(grid_form("Timestamp,Name", TIME + ",{name}", answer="Good"))


def test_a_timestamp_is_never_the_id(read):
    with pytest.raises(DataError, match="--id-column"):
        read(long_form("Timestamp,Fluency", TIME + ",{score}"))


@pytest.mark.parametrize(
    ("text", "raters"),
    [
        ("Name,Anne,Marc\na,1,2\nb,3,4", ("Anne", "Marc")),
        ("Timestamp,Name,rater1,rater2\n3/1/2026 9:00,a,1,2\n3/1/2026 9:01,b,3,4", ("rater1", "rater2")),
        (
            "Timestamp,Name,Teacher,Anne,Marc\n3/1/2026 9:00,a,Li,1,2\n3/1/2026 9:01,b,Li,3,4",
            ("Anne", "Marc"),
        ),
        ("Timestamp,Name,Class,Fluency\n3/1/2026 9:00,a,7b,1\n3/1/2026 9:01,b,7b,3", ("Fluency",)),
        ("timestamp,id,name,score\n3/1/2026 9:00,a,Tom,1\n3/1/2026 9:01,b,Tom,3", ("score",)),
        ("id,Is the recording clear?,Anne,Marc\na,yes,1,2\nb,no,3,4", ("Anne", "Marc")),
        ("id,Fluency [Anne],Fluency [Marc]\na,1,2\nb,3,4", ("Fluency [Anne]", "Fluency [Marc]")),
        ("id,CEFR,Grade\na,A2,1\nb,B1,3", ("Grade",)),
        ("Timestamp,Name,Speaker,score\n3/1/2026 9:00,a,s1,1\n3/1/2026 9:01,b,s1,3", ("score",)),
        ("id,Topic,Anne,Marc\na,1. Home,1,2\nb,2. Holidays,3,4", ("Anne", "Marc")),
    ],
)
def test_a_table_with_a_recording_in_each_row_stays_one(read, text, raters):
    ratings = read(text)
    assert (ratings.ids, ratings.raters) == (("a", "b"), raters)
