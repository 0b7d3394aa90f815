"""A file's rows as their filled cells alone, so that empty ones cost nothing; and which is the header."""

from collections.abc import Collection, Iterable, Sequence
from statistics import median
from typing import NamedTuple

from fluentia.errors import DataError
from fluentia.tables.cells import header_key, parse_number
from fluentia.tables.table import Row

MOST_ROWS = 2_000_000
MOST_COLUMNS = 100_000
MOST_CELLS = 10_000_000  # rows times columns, of those that are not blank
MOST_CELL_CHARS = 131_072  # the csv module's own limit
MOST_UNPACKED_BYTES = 250_000_000

ROWS_SEARCHED = 40


class SparseRow(NamedTuple):
    number: int
    columns: tuple[int, ...]  # ascending
    cells: Row
    width: int | None  # how many cells a line of CSV has, empty or not. A sheet's row has no end

    def spread(self, position: dict[int, int]) -> Row:
        """The row with its empty cells. `position` gives each of the file's columns its place."""
        if len(self.cells) == len(position):
            return self.cells
        row = [""] * len(position)
        for column, cell in zip(self.columns, self.cells, strict=True):
            row[position[column]] = cell
        return tuple(row)


def gather(rows: Iterable[SparseRow], source: str) -> list[SparseRow]:
    """All the rows, or a refusal as soon as they pass a limit."""
    gathered: list[SparseRow] = []
    layouts: dict[tuple[int, ...], tuple[int, ...]] = {}  # most rows fill the same columns, and share these
    used: set[int] = set()
    for number, columns, cells, width in rows:
        if columns not in layouts:
            layouts[columns] = columns
            used.update(columns)
        gathered.append(SparseRow(number, layouts[columns], cells, width))
        if len(gathered) * len(used) > MOST_CELLS:
            raise past_limit(
                f"{source}, with {len(used):,} columns down to row {number},", MOST_CELLS, "cells"
            )
    return gathered


def used_columns(rows: Sequence[SparseRow]) -> list[int]:
    return sorted(set().union(*{row.columns for row in rows}))


def past_limit(place: str, limit: int, unit: str) -> DataError:
    return DataError(f"{place} is past the limit of {limit:,} {unit}. Keep only what is needed, or split it.")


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
