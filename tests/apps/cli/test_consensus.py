import base64
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from fluentia.apps.cli import main
from fluentia.raters import read_ratings
from fluentia.tables import write_table


@pytest.fixture
def small(tmp_path):
    (tmp_path / "ratings.csv").write_text("id,rater1,rater2\n007,1,2\n=1+1,4,\n")
    return str(tmp_path / "ratings.csv")


def test_targets_go_to_stdout_alone(small, capsys):
    assert main(["consensus", small, "--method", "mean"]) == 0
    out, err = capsys.readouterr()
    assert out == "id,score,ratings,standard_error\n007,1.5,2,0.5\n'=1+1,4.0,1,0.707\n"
    assert "3 ratings of 2 recordings by 2 raters, on a scale of 1 to 5" in err


def test_targets_can_be_read_back(small, tmp_path):
    assert (
        main(["consensus", small, "--case", "i", "--scale", "0-10", "-o", str(tmp_path / "new/t.tsv")]) == 0
    )
    targets = read_ratings(tmp_path / "new/t.tsv")
    assert (targets.ids, targets.scores.tolist()) == (("007", "=1+1"), [1.5, 4])


def test_wrong_usage_and_bad_data_write_nothing(small, tmp_path, capsys):
    assert main(["consensus", small, "-o", small]) == 2
    assert main(["consensus", small, "-o", str(tmp_path / "t.xlsx")]) == 2
    assert main(["consensus", small, "-o", str(tmp_path / "t.csv"), "--scale", "1-3"]) == 1
    assert "row 3, column B" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["ratings.csv"]
    assert read_ratings(small).raters == ("rater1", "rater2")


def test_report_stands_alone_and_shows_names_as_text(tmp_path):
    random = np.random.default_rng(0)
    scores = np.clip(np.round(random.normal(5, 2, (50, 1)) + random.normal([-1, 0, 1], 0.5, (50, 3))), 0, 10)
    scores[3] = [9, 0, 5]
    raters = ["<script>x</script>", "$\\frac$ \x1b", "李娜"]
    write_table(
        tmp_path / "r.csv", ["id", *raters], [[f"<i>{n}", *row] for n, row in enumerate(scores.tolist())]
    )
    assert main(["consensus", str(tmp_path / "r.csv"), "--sweep", "--report", str(tmp_path / "r.html")]) == 0

    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in html
    assert not re.search("<script|<i>|https?:", html)
    assert re.search(r"another rating.*?<td[^>]*>([^<]*)", html, re.DOTALL)[1] == "&lt;i&gt;3"
    images = [ElementTree.fromstring(base64.b64decode(data)) for data in re.findall(r'base64,([^"]+)', html)]
    assert len(images) == 7
    assert "李娜" in "".join(images[0].itertext())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text", ["id,score\na,3\n", "id,r1,r2\na,3,3\nb,3,3\n", "id,r1,r2\na,10,95\nb,70,\n"]
)
def test_report_on_a_degenerate_panel(tmp_path, text):
    (tmp_path / "r.csv").write_text(text)
    assert main(["consensus", str(tmp_path / "r.csv"), "--report", str(tmp_path / "r.html")]) == 0
    assert ">nan<" not in (tmp_path / "r.html").read_text(encoding="utf-8")
