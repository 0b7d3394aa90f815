"""`--textgrid` and `--html` on the commands."""

import io
import shutil
import sys

import pytest
from praatio import textgrid
from recordings import EXAMPLE, RATE, speech

from fluentia.apps.cli import main


def test_score_exports_a_file_and_standard_input(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(EXAMPLE.read_bytes())))
    assert main(["score", str(EXAMPLE), "-", "--textgrid", str(tmp_path), "--html", str(tmp_path)]) == 0
    for name in ("answer", "stdin"):
        grid = textgrid.openTextgrid(tmp_path / f"{name}.TextGrid", includeEmptyIntervals=False)
        assert grid.maxTimestamp == pytest.approx(len(speech("answer")) / RATE, abs=0.01)
        assert "grandmother" in (tmp_path / f"{name}.html").read_text(encoding="utf-8")


def test_batch_exports_what_an_earlier_run_scored(tmp_path):
    for speaker in ("ann", "bo"):
        (tmp_path / "in" / speaker).mkdir(parents=True)
        shutil.copy(EXAMPLE, tmp_path / "in" / speaker)
    batch = ["batch", str(tmp_path / "in"), "-o", str(tmp_path / "out.csv")]
    assert main(batch) == 0
    for _ in range(2):
        assert main([*batch, "--textgrid", str(tmp_path / "grids")]) == 0
        assert len(list((tmp_path / "grids").iterdir())) == 2
