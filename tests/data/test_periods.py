"""Terms and dates in order, and what a folder's layout implies."""

import pytest

from fluentia.data.layout import read_layout
from fluentia.data.periods import order_periods


@pytest.mark.parametrize(
    "labels",
    [
        "1, 2, 10",
        "term1, Term 2, T3",
        "week 2, week 10",
        "term 1a, term 1b, term 2a",
        "Term I, Term II, Term IV",
        "first term, second term, third term",
        "Term 2 2025, Term 1 2026",
        "2025-2, 2026-1",
        "2025/26 term 2, 2026/27 term 1",
        "2025-09, 2025-12, 2026-01",
        "Term 2 Year 7, Term 1 Year 8",
        "start of term 1, end of term 1, start of term 2",
        "autumn, spring, summer",
        "Michaelmas, Lent, Easter",
        "Herbst 2025, Frühling 2026",
        "Spring 2025, Fall 2025, Winter 2026, Spring 2026",
        "Autumn 2025, Winter 2025, Spring 2026",
        "Autumn 2025/26, Winter 2025/26, Summer 2025/26, Autumn 2026/27",
        "Autumn 25, Spring 26, Autumn 26",
        "Autumn 1, Autumn 2, Spring 1",
        "September, December, March",
        "Mar-25, Sep-25, Mar-26",
        "5 March 2025, 20 March 2025, 2025-04-01, Jan 3rd 2026, 1-Feb-26",
        "pretest, midterm, Post-test, delayed post-test",
        "baseline, week 1, week 5, final",
        "2025-11-03 00:00:00, 2026-02-01T09:30:00Z",
        "2025年9月1日, 2026年1月5日",
        "20250901, 20260105",
        "13/01/2026, 02/03/2026, 01/04/2026",
        "01/13/2026, 03/02/2026, 04/01/2026",
        "1.12.2025, 11.2.2026",
        "1 Ostern, 2 Pfingsten",
    ],
)
def test_labels_are_put_in_order_of_time(labels):
    names = labels.split(", ")
    periods = order_periods(reversed(names))
    assert periods.is_ordered
    assert list(periods.names) == [periods.name_of[name] for name in names]
    assert len(periods.names) == len(names)


@pytest.mark.parametrize(
    ("labels", "advice"),
    [
        ("01/02/2026, 02/01/2026", "Write them as"),
        ("red, green", "number them"),
        ("week 3, term 1", "number them"),
        ("Autumn, Spring 2026", "number them"),
        ("week 1, midterm, week 9", "number them"),
    ],
)
def test_an_order_is_never_guessed_in_silence(labels, advice):
    periods = order_periods(labels.split(", "))
    assert (periods.is_ordered, ", ".join(periods.names), advice in periods.note) == (False, labels, True)


def test_a_school_year_is_named_as_an_assumption():
    assert "one school year" in order_periods(["spring", "autumn"]).note
    assert order_periods(["Spring 2026", "Autumn 2025"]).note is None


def test_spellings_of_one_period_are_one():
    assert order_periods(["Term 1", "term01", "TERM 2"]).names == ("Term 1", "TERM 2")
    days = ["2026-01-15 09:00", "2026-01-15 14:30", "15/01/2026", "2026-01-16"]
    assert order_periods(days).names == ("2026-01-15", "2026-01-16")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("term1/anna/1.wav term2/Anna/1.wav term2/june/2.wav", "anna:term1 anna:term2 june:term2"),
        ("7b/anna/term1/1.wav 7b/ben/term2/1.wav", "anna:term1 ben:term2"),
        (
            "audio/autumn/anna.mp4 audio/spring/anna.MOV audio/spring/s02.wav",
            "anna:autumn anna:spring s02:spring",
        ),
        ("anna/pre.wav anna/post.wav ben/pre.wav", "anna:pre anna:post ben:pre"),
        ("anna/IMG_1.mov anna/IMG_2.mov ben/IMG_3.mov", "anna: anna: ben:"),
        ("anna/holiday.wav ben/holiday.wav", "anna: ben:"),
        ("holiday/anna.wav holiday/ben.wav school/anna.wav school/cy.wav", "anna: ben: anna: cy:"),
        ("anna_term1.wav anna_term2.wav", "anna:term1 anna:term2"),
        ("001.wav 002.wav", "001: 002:"),
        ("7a/anna.wav 7b/anna.wav 7b/ben.wav", "anna(7a): anna(7b): ben:"),
        ("c/term1/anna/1.wav c/term1/ben/1.wav late/ben/2.wav", "anna:term1 ben:term1 ben:"),
    ],
)
def test_paths_name_speakers_and_terms(files, expected):
    layout = read_layout(files.split())
    found = zip(layout.speakers, layout.columns, strict=True)
    assert [f"{name.replace(' ', '')}:{cells.get('term', '')}" for name, cells in found] == expected.split()
