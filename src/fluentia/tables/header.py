"""Finding the header among the first rows, which may be titles, export details or group names."""

from collections.abc import Collection, Sequence
from statistics import median
from typing import NamedTuple

from fluentia.tables.cells import header_key, parse_number
from fluentia.tables.table import Row

ROWS_SEARCHED = 40


class Evidence(NamedTuple):
    """How much a row looks like a header. Greater is more."""

    has_expected_name: bool
    name_count: int


def find_header(rows: Sequence[Row], expected_keys: Collection[str]) -> tuple[int, Evidence]:
    """The index of the first row that looks most like a header, given each row's filled cells."""
    filled_rows = rows[:ROWS_SEARCHED]
    if not filled_rows:
        return 0, Evidence(False, 0)
    usual_width = median(len(cells) for cells in filled_rows)

    def evidence(cells: Row) -> Evidence:
        names = [cell for cell in cells if parse_number(cell) is None]
        # A line such as "File, scores.xlsx" has an expected name too, but is narrower than the table.
        wide_enough = 3 * len(cells) > 2 * usual_width
        return Evidence(wide_enough and any(header_key(name) in expected_keys for name in names), len(names))

    found = [evidence(cells) for cells in filled_rows]
    best = max(found)
    return found.index(best), best
