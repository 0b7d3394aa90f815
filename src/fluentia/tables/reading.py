"""The one way from a table's file to a `Table`."""

from collections.abc import Collection, Iterable

from fluentia.errors import DataError, UsageError
from fluentia.files import StrPath
from fluentia.tables.cells import header_key
from fluentia.tables.delimited import delimited_rows
from fluentia.tables.header import ROWS_SEARCHED, Evidence, find_header
from fluentia.tables.table import Row, Table, column_letters
from fluentia.tables.text import check_encoding, decode, read_bytes
from fluentia.tables.workbook import Sheet, workbook_sheets
from fluentia.wording import listing

_ZIP_SIGNATURE = b"PK\x03\x04"
_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"


def read_table(
    path: StrPath, *, expect: Iterable[str] = (), sheet: str | None = None, encoding: str | None = None
) -> Table:
    """Read a CSV, TSV or xlsx file, told apart by content.

    `expect` lists column names, any one of which marks the header below title rows, and the right
    sheet of a workbook. Cells stay text, so ids keep their leading zeros. `encoding` is that of a file
    that is not Unicode.
    """
    check_encoding(encoding)
    source = str(path)
    data = read_bytes(path)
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
    sheets = workbook_sheets(data, source=source)
    if wanted is not None:
        named = [name for name in sheets if name.casefold() == wanted.casefold()]
        if not named:
            raise DataError(f"{source} has no sheet {wanted!r}. Its sheets: {listing(list(sheets))}.")
        return _table(sheets[named[0]], f"{source}, sheet {named[0]}", expected_keys, [])

    def evidence(rows: Sheet) -> Evidence:
        return find_header([row for _, row in rows[:ROWS_SEARCHED]], expected_keys)[1]

    names = [name for name, rows in sheets.items() if evidence(rows).has_expected_name]
    names = names or [name for name, rows in sheets.items() if evidence(rows).name_count > 1] or list(sheets)
    if not names:
        raise DataError(f"{source} has no visible sheet.")
    warnings = [f"{source}: read sheet {names[0]}, and not {listing(names[1:])}."] if names[1:] else []
    place = f"{source}, sheet {names[0]}" if len(sheets) > 1 else source
    return _table(sheets[names[0]], place, expected_keys, warnings)


def _table(
    numbered_rows: Iterable[tuple[int, Row]], source: str, expected_keys: Collection[str], warnings: list[str]
) -> Table:
    numbers: list[int] = []
    rows: list[Row] = []
    for number, row in numbered_rows:
        numbers.append(number)
        rows.append(row)
    if not rows:
        raise DataError(f"{source} is empty.")
    top, _ = find_header(rows, expected_keys)
    header = rows[top]
    if top + 1 == len(rows):
        raise DataError(f"{source} has no rows below its header (row {numbers[top]}).")
    if any(sum(map(bool, row)) >= sum(map(bool, header)) for row in rows[:top]):
        warnings.append(f"{source}: took row {numbers[top]} as the header, and skipped the rows above it.")

    width = len(header)
    for index in range(top + 1, len(rows)):
        row = rows[index]
        if len(row) == width:
            continue
        if extra := [column for column in range(width, len(row)) if row[column]]:
            raise DataError(
                f"{source}, row {numbers[index]}, column {column_letters(extra[0])}: {row[extra[0]]!r} lies "
                f"past the last column of the header (row {numbers[top]}). Name the column or, if a value "
                "holds the separator, as a decimal comma does, put it in quotation marks."
            )
        rows[index] = row[:width] + ("",) * (width - len(row))
    return Table(source, header, tuple(rows[top + 1 :]), tuple(numbers[top + 1 :]), tuple(warnings))
