"""Moodle's grading worksheet, and the submissions that are downloaded with it."""

import pytest

from fluentia.data.corpus import read_corpus
from fluentia.data.matching import match_ratings
from fluentia.errors import DataError
from fluentia.raters import read_ratings

HEADER = (
    'Identifier,"Full name","Email address",Status,Grade,"Maximum grade","Grade can be changed",'
    '"Last modified (submission)","Last modified (grade)","Feedback comments"'
)
ROW = '"Participant {}","{}",p@a.test,"Submitted for grading",{},"{}",Yes,"Monday, 2 March 2026, 9:05 AM",-,'
PUPILS = ((71, "Ana Ruiz"), (72, "Li Wei"), (73, "Tom Fox"))
IDS = ("Participant 71", "Participant 72")


@pytest.fixture
def read(tmp_path):
    def read(grades=("7.50", "4.00", ""), limit="20.00", header=HEADER, **options):
        rows = [ROW.format(*pupil, grade, limit) for pupil, grade in zip(PUPILS, grades, strict=True)]
        (tmp_path / "Grades.csv").write_text("\n".join([header, *rows]), encoding="utf-8-sig")
        return read_ratings(tmp_path / "Grades.csv", **options)

    return read


@pytest.mark.parametrize(
    "header",
    [HEADER, "Identifiant,Nom complet,Courriel,Statut,Note,Note maximale,Modifiable,Remis,Noté,Commentaires"],
)
def test_grades_are_on_the_assignments_scale(read, header):
    ratings = read(header=header)
    assert (ratings.ids, ratings.scores.tolist(), ratings.scale) == (IDS, [7.5, 4], (0, 20))
    assert "no rating: Participant 73" in ratings.warnings[-1]


def test_a_grade_past_the_maximum_is_refused(read):
    with pytest.raises(DataError, match="off the scale 0 to 20"):
        read(("75", "4", ""))


def test_a_scale_of_words_counts_in_its_order(read):
    header = HEADER.replace("Maximum grade", "Scale")
    ratings = read(("Good", "weak", ""), "Weak\nFair\nGood", header)
    assert (ratings.scores.tolist(), ratings.scale) == ([3, 1], (1, 3))
    with pytest.raises(DataError, match="not on the scale Weak, Fair, Good: 'Great'"):
        read(("Great", "Weak", ""), "Weak\nFair\nGood", header)
    ratings = read(("B2", "A2", ""), "A2\nB1\nB2", header)
    assert (ratings.scores.tolist(), ratings.levels) == ([4, 2], ("A2", "B1", "B2"))


def test_markers_are_raters_and_groups_get_a_warning(read):
    assert read(header=HEADER.replace("Status", "Marker")).raters == ("Submitted for grading",)
    assert any(
        "--id-column Group" in text for text in read(header=HEADER.replace("Status", "Group")).warnings
    )


def submissions(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"RIFF")
    return read_corpus(folder)


@pytest.mark.parametrize("id_column", [None, "Full name"])
@pytest.mark.parametrize("ending", ["file/talk.wav", "file_/talk.wav", "file_talk.wav"])
def test_rows_match_the_downloaded_submissions(read, tmp_path, ending, id_column):
    names = (f"{name}_{number}_assignsubmission_{ending}" for number, name in PUPILS)
    matched = match_ratings(submissions(tmp_path / "all", *names), read(id_column=id_column))
    assert [each.id.split("_")[0] for each in matched.recordings] == ["Ana Ruiz", "Li Wei"]
    assert matched.ratings.scores.tolist() == [7.5, 4]


def test_a_submission_of_two_recordings_is_left_out(read, tmp_path):
    names = [f"Ana Ruiz_71_assignsubmission_file/{take}.wav" for take in "ab"]
    matched = match_ratings(
        submissions(tmp_path / "all", *names, "Li Wei_72_assignsubmission_file/a.wav"), read()
    )
    assert matched.ratings.scores.tolist() == [4]
    assert "several files" in matched.warnings[0]


def test_files_named_after_the_pupils_need_the_id_column(read, tmp_path):
    corpus = submissions(tmp_path / "all", "Ana Ruiz.wav", "Li Wei.wav")
    with pytest.raises(DataError, match="--id-column"):
        match_ratings(corpus, read())
    assert len(match_ratings(corpus, read(id_column="Full name")).recordings) == 2
