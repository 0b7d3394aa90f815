"""CSV and TSV text to numbered rows."""

import csv
import re
from collections.abc import Collection, Iterator
from functools import cache
from itertools import compress, islice

from fluentia.errors import DataError
from fluentia.tables.cells import clean_cell
from fluentia.tables.rows import (
    MOST_COLUMNS,
    MOST_ROWS,
    ROWS_SEARCHED,
    Evidence,
    SparseRow,
    find_header,
    past_limit,
)

_SEPARATORS = "\t;,|"
_EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?(?=[\r\n])', re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_SAMPLE_CHARS = 100_000


def delimited_rows(text: str, *, source: str, expected_keys: Collection[str]) -> Iterator[SparseRow]:
    """The rows that are not blank, each with the line on which it starts."""
    if max(text.count("\n"), text.count("\r")) > MOST_ROWS:
        raise past_limit(source, MOST_ROWS, "rows")
    if not text.strip(f"{_SEPARATORS} \r\n"):
        return iter(())
    if declared := _EXCEL_SEPARATOR_LINE.match(text):
        return _split(text[declared.end() :], declared[1], source=source, strict=True)

    def fit(separator: str) -> tuple[Evidence, bool, int]:
        sample = _split(text[:_SAMPLE_CHARS], separator, source=source, strict=False)
        rows = list(islice(sample, ROWS_SEARCHED))
        header, evidence = find_header([row.cells for row in rows], expected_keys)
        width = (rows[header].width or 0) if rows else 0
        return evidence, width > 1, sum(row.width == width for row in rows)

    return _split(text, max(_SEPARATORS, key=fit), source=source, strict=True)


def _split(text: str, separator: str, *, source: str, strict: bool) -> Iterator[SparseRow]:
    start = 1

    def lines() -> Iterator[str]:
        for found in _LINE.finditer(text):
            if found.end() - found.start() > MOST_COLUMNS and found[0].count(separator) >= MOST_COLUMNS:
                raise past_limit(f"{source}, row {start}", MOST_COLUMNS, "columns")
            yield found[0]

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=strict)
    clean = cache(clean_cell)  # equal cells become one string, which keeps a long table small
    indexes: list[int] = []
    try:
        for fields in reader:
            indexes += range(len(indexes), len(fields))
            columns, cells = tuple(compress(indexes, fields)), tuple(map(clean, filter(None, fields)))
            if "" in cells:
                columns, cells = tuple(compress(columns, cells)), tuple(filter(None, cells))
            if cells:
                yield SparseRow(start, columns, cells, len(fields))
            start = reader.line_num + 1
    except csv.Error as error:
        problem = f"a quotation mark is misplaced or not closed ({error})"
        if "field limit" in str(error):
            problem = (
                f"a cell is past the limit of {csv.field_size_limit():,} characters, "
                "or a quotation mark is not closed"
            )
        raise DataError(f"{source}, row {start}: {problem}.") from error
