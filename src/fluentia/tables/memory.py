"""A table from bytes that are in memory already, such as an upload, which must not touch the disk."""

from collections.abc import Iterable

from fluentia.errors import DataError
from fluentia.tables import reading
from fluentia.tables.cells import header_key
from fluentia.tables.delimited import delimited_rows
from fluentia.tables.table import Table
from fluentia.tables.text import decode


def parse_table(
    data: bytes, *, source: str, expect: Iterable[str] = (), encoding: str | None = None
) -> Table:
    """What `read_table` gives for a file named `source` with this content."""
    expected_keys = {header_key(name) for name in expect}
    if data.startswith(reading._OLD_OFFICE_SIGNATURE):
        raise DataError(f"{source} is an old xls workbook, or has a password. Save it as plain xlsx or CSV.")
    if data.startswith(reading._ZIP_SIGNATURE):
        return reading._read_workbook(data, source, None, expected_keys)
    warnings: list[str] = []
    text = decode(data, source=source, encoding=encoding, warnings=warnings)
    rows = delimited_rows(text, source=source, expected_keys=expected_keys)
    return reading._table(rows, source, expected_keys, warnings)
