"""The one way from a table's file to a `Table`."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from itertools import islice

from fluentia.core.files import StrPath
from fluentia.core.wording import listing
from fluentia.errors import DataError, UsageError
from fluentia.tables.cells import header_key
from fluentia.tables.delimited import delimited_rows
from fluentia.tables.rows import ROWS_SEARCHED, SparseRow, find_header, gather, used_columns
from fluentia.tables.table import Table, column_letters
from fluentia.tables.text import check_encoding, decode, read_bytes
from fluentia.tables.workbook import Workbook

_ZIP_SIGNATURE = b"PK\x03\x04"
_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_MOST_BLANK_COLUMNS = 26  # a few stay, so that an ordinary table's indexes are those of its file


def read_table(
    path: StrPath, *, expect: Iterable[str] = (), sheet: str | None = None, encoding: str | None = None
) -> Table:
    """Read a CSV, TSV or xlsx file, told apart by content.

    `expect` lists column names, any one of which marks the header below title rows, and the right
    sheet of a workbook. Cells stay text, so ids keep their leading zeros. `encoding` is that of a file
    that is not Unicode.
    """
    check_encoding(encoding)
    return parse_table(read_bytes(path), source=str(path), expect=expect, sheet=sheet, encoding=encoding)


def parse_table(
    data: bytes,
    *,
    source: str,
    expect: Iterable[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """For a file that is in memory already, such as an upload. `source` names it in messages."""
    expected_keys = {header_key(name) for name in expect}
    if data.startswith(_OLD_OFFICE_SIGNATURE):
        raise DataError(f"{source} is an old xls workbook, or has a password. Save it as plain xlsx or CSV.")
    if data.startswith(_ZIP_SIGNATURE):
        return _read_workbook(data, source, sheet, expected_keys)
    if sheet is not None:
        raise UsageError(f"{source} is not a workbook, so it has no sheet {sheet!r}.")
    warnings: list[str] = []
    text = decode(data, source=source, encoding=encoding, warnings=warnings)
    rows = delimited_rows(text, source=source, expected_keys=expected_keys)
    return _table(rows, source, expected_keys, warnings)


def _read_workbook(data: bytes, source: str, wanted: str | None, expected_keys: Collection[str]) -> Table:
    book = Workbook(data, source=source)
    if wanted is not None:
        named = [name for name in book.names if name.casefold() == wanted.casefold()]
        if not named:
            raise DataError(f"{source} has no sheet {wanted!r}. Its sheets: {listing(book.names)}.")
        return _table(book.rows(named[0]), f"{source}, sheet {named[0]}", expected_keys, [])
    if len(book.names) == 1:
        return _table(book.rows(book.names[0]), source, expected_keys, [])

    evidence = {
        name: find_header([row.cells for row in islice(book.rows(name), ROWS_SEARCHED)], expected_keys)[1]
        for name in book.names
    }
    names = [name for name, found in evidence.items() if found.has_expected_name]
    names = names or [name for name, found in evidence.items() if found.name_count > 1] or book.names
    if not names:
        raise DataError(f"{source} has no visible sheet.")
    warnings = [f"{source}: read sheet {names[0]}, and not {listing(names[1:])}."] if names[1:] else []
    return _table(book.rows(names[0]), f"{source}, sheet {names[0]}", expected_keys, warnings)


def _table(
    sparse_rows: Iterable[SparseRow], source: str, expected_keys: Collection[str], warnings: list[str]
) -> Table:
    rows = gather(sparse_rows, source)
    if not rows:
        raise DataError(f"{source} is empty.")
    top, _ = find_header([row.cells for row in rows[:ROWS_SEARCHED]], expected_keys)
    header, body = rows[top], rows[top + 1 :]
    if not body:
        raise DataError(f"{source} has no rows below its header (row {header.number}).")
    if any(len(row.cells) >= len(header.cells) for row in rows[:top]):
        warnings.append(f"{source}: took row {header.number} as the header, and skipped the rows above it.")

    used = used_columns(rows[top:])
    width = header.width or used[-1] + 1
    if used[-1] >= width:
        row = next(row for row in body if row.columns[-1] >= width)
        extra = bisect_left(row.columns, width)
        raise DataError(
            f"{source}, row {row.number}, column {column_letters(row.columns[extra])}: "
            f"{row.cells[extra]!r} lies past the last column of the header (row {header.number}). Name the "
            "column or, if a value holds the separator, as a decimal comma does, put it in quotation marks."
        )
    file_columns = tuple(used) if width - len(used) > _MOST_BLANK_COLUMNS else ()
    position = {column: index for index, column in enumerate(file_columns or range(width))}
    return Table(
        source,
        header.spread(position),
        tuple(row.spread(position) for row in body),
        tuple(row.number for row in body),
        tuple(warnings),
        file_columns,
    )
