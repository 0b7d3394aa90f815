"""The sheets of an xlsx workbook as numbered rows."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from fluentia.errors import DataError
from fluentia.tables.cells import clean_cell
from fluentia.tables.rows import (
    MOST_CELL_CHARS,
    MOST_COLUMNS,
    MOST_ROWS,
    MOST_UNPACKED_BYTES,
    SparseRow,
    past_limit,
)
from fluentia.tables.table import column_letters

_ZERO_PADDED_FORMAT = re.compile("0{2,}")


class Workbook:
    """The visible sheets, each read only as far as it is asked for."""

    def __init__(self, data: bytes, *, source: str) -> None:
        import openpyxl

        self._source = source
        with self._reading():
            _check_size(zipfile.ZipFile(io.BytesIO(data)), source)
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
                self._book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False)
        self._sheets = {each.title: each for each in self._book.worksheets if each.sheet_state == "visible"}
        self.names = list(self._sheets)

    def rows(self, name: str) -> Iterator[SparseRow]:
        """The rows that are not blank. A formula gives its saved value, or its own text if it has none."""
        place = f"{self._source}, sheet {name}"
        clean = cache(clean_cell)
        with self._reading():
            for number, cells in _stored_rows(self._sheets[name], place):
                filled: dict[int, str] = {}
                for cell in cells:
                    text = _text(cell)
                    if len(text) > MOST_CELL_CHARS:
                        where = f"{place}, row {number}, column {column_letters(cell.column - 1)}"
                        raise past_limit(where, MOST_CELL_CHARS, "characters in a cell")
                    if text := clean(text):
                        filled[cell.column - 1] = text
                if columns := tuple(sorted(filled)):
                    yield SparseRow(number, columns, tuple(filled[column] for column in columns), None)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except DataError:
            raise
        except Exception as error:  # a damaged workbook raises whatever the zip and XML layers do
            raise DataError(
                f"{self._source} is not a readable xlsx workbook ({error}). Save it as xlsx or CSV."
            ) from error


def _check_size(archive: zipfile.ZipFile, source: str) -> None:
    """Before any XML is parsed: openpyxl opens a sheet that states no size by parsing all of it."""
    # zipfile unpacks no more of a part than the size that the archive states for it.
    if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
        raise past_limit(source, MOST_UNPACKED_BYTES // 10**6, "MB that a workbook may unpack to")
    for part in (part for part in archive.infolist() if part.file_size > MOST_ROWS):
        with archive.open(part) as xml:
            if sum(block.count(b"<row") for block in iter(partial(xml.read, 1 << 20), b"")) > MOST_ROWS:
                raise past_limit(source, MOST_ROWS, "rows")


def _stored_rows(sheet: Any, place: str) -> Iterator[tuple[int, list[Any]]]:
    """The cells that hold something, from openpyxl's own parser.

    Its public `iter_rows` pads each row up to the last styled cell, which may be in column XFD, and needs
    a second pass over the sheet to tell a formula that was never calculated from an empty cell.
    """
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import CELL_TAG, FORMULA_TAG, ROW_TAG, WorkSheetParser
    from openpyxl.xml.functions import iterparse

    book = sheet.parent
    parser = WorkSheetParser(
        None,
        sheet._shared_strings,
        data_only=True,
        epoch=book.epoch,
        date_formats=book._date_formats,
        timedelta_formats=book._timedelta_formats,
    )
    rows = columns = 0
    with sheet._get_source() as xml:
        for _, element in iterparse(xml):
            columns += element.tag == CELL_TAG
            if columns > MOST_COLUMNS:
                raise past_limit(place, MOST_COLUMNS, "columns")
            if element.tag != ROW_TAG:
                continue
            rows, columns = rows + 1, 0
            if rows > MOST_ROWS:
                raise past_limit(place, MOST_ROWS, "rows")
            if not any(map(len, element)):  # only formatting, which may run down to the sheet's last row
                parser.row_counter = int(float(element.get("r", parser.row_counter + 1)))
                element.clear()
                continue
            if all(
                "r" in node.attrib for node in element
            ):  # else a cell's place follows from those before it
                element[:] = [node for node in element if len(node)]
            with warnings.catch_warnings(action="ignore"):  # a date out of range, which reads as #VALUE!
                number, cells = parser.parse_row(element)
            for cell, node in zip(cells, element, strict=True):
                if cell["value"] is None and cell["data_type"] == "n" and node.find(FORMULA_TAG) is not None:
                    cell["value"] = f"={node.findtext(FORMULA_TAG)}"
            yield number, [ReadOnlyCell(sheet, **cell) for cell in cells if cell["value"] is not None]
            element.clear()
            parser.row_dimensions.clear()


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and _ZERO_PADDED_FORMAT.fullmatch(cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # an id, shown with its leading zeros
    return str(value)
