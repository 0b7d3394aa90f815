import csv

import pyarrow.parquet as pq
import pytest
from made_up_results import earlier_result, fast_result, pronounced_result, scored_result, unscorable_result

from fluentia.data.results import COLUMNS, flat_row, writer_for

NAMES = list(COLUMNS)[list(COLUMNS).index("scored_voice") + 1 :][:7]


@pytest.mark.parametrize(
    ("result", "values"),
    [
        (pronounced_result(), [6.84, "three | think | has", "very | meals", 3, 1, 1, 1]),
        (scored_result(), [None, None, None, 0, 0, 0, 0]),
        (earlier_result(pronounced_result()), [None] * 7),
        (fast_result(), [None] * 7),
        (unscorable_result(), [None] * 7),
    ],
)
def test_pronunciation_and_repairs_have_columns(tmp_path, result, values):
    for path in (tmp_path / "out.parquet", tmp_path / "out.csv"):
        writer_for(path)(path, COLUMNS, [flat_row(result)])
    (typed,) = pq.read_table(tmp_path / "out.parquet").to_pylist()
    (written,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [typed[name] for name in NAMES] == values
    assert [written[name] for name in NAMES] == ["" if value is None else str(value) for value in values]


def test_a_models_own_pronunciation_output_keeps_its_column():
    row = flat_row(pronounced_result(outputs={"fluency": 6.42, "pronunciation": 3.5}))
    assert (row["pronunciation"], row["pronunciation_score"]) == (6.84, 3.5)
