"""Writing an xlsx workbook of one sheet, in which text stays text."""

import io
import logging
import re
import zipfile
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import IO, Any

from fluentia.core.files import StrPath
from fluentia.core.wording import listing
from fluentia.errors import UsageError
from fluentia.tables.cells import FORMULA_STARTS
from fluentia.tables.table import column_letters
from fluentia.tables.writing import Value

logger = logging.getLogger(__name__)

# Excel's own.
MOST_ROWS, MOST_COLUMNS, MOST_CELL_CHARS = 1_048_576, 16_384, 32_767

_CUT = " [cut: too long for Excel]"
# What XML cannot hold, and what Excel would take for its way to spell that.
_TO_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_NARROWEST, _WIDEST = 12, 30  # characters


def check_sheet_size(name: StrPath, rows: int, columns: int) -> None:
    for count, most, unit in ((rows, MOST_ROWS - 1, "rows"), (columns, MOST_COLUMNS, "columns")):
        if count > most:
            raise UsageError(
                f"{name}: Excel holds {most:,} {unit}, and this table has {count:,}. End its name in .csv"
            )


def write_workbook(
    file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[Value]], *, in_memory: bool = False
) -> None:
    """A text past Excel's limit is cut, with a warning. Unless `in_memory`, rows pass a temporary file."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.writer.excel import ExcelWriter

    book = Workbook(write_only=True)
    book.properties.creator = "Fluentia"
    sheet = book.create_sheet("Scores")
    sheet.freeze_panes = "B2"
    for column, title in enumerate(header):
        sheet.column_dimensions[column_letters(column)].width = min(max(len(title) + 4, _NARROWEST), _WIDEST)
    if in_memory:
        _keep_in_memory(sheet)
    cut, number = [], 0

    def text_cell(text: str, column: int) -> Any:
        text = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text.replace("\r\n", "\n"))
        if len(units := text.encode("utf-16-le")) > 2 * MOST_CELL_CHARS:  # Excel counts in these
            text = units[: 2 * (MOST_CELL_CHARS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
            cut.append(f"{column_letters(column)}{number}")
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # or openpyxl makes a formula of "=1+1", and an error of "#N/A"
        if text.startswith(FORMULA_STARTS) or text.isdecimal():
            cell.quotePrefix = True  # so that it stays text when it is edited
        if number == 1:
            cell.font = Font(bold=True)
        return cell

    for row in chain([header], rows):
        number += 1
        sheet.append([text_cell(one, at) if isinstance(one, str) else one for at, one in enumerate(row)])
    sheet.auto_filter.ref = f"A1:{column_letters(len(header) - 1)}{number}"
    ExcelWriter(book, _Archive(file, "w", zipfile.ZIP_DEFLATED)).save()
    if cut:
        logger.warning(
            "warning: a cell of Excel holds %s characters, so these are cut: %s. The other formats keep all.",
            f"{MOST_CELL_CHARS:,}",
            listing(cut),
        )


def _keep_in_memory(sheet: Any) -> None:
    """openpyxl has no option for this."""
    from openpyxl.worksheet._writer import WorksheetWriter

    sheet._writer = WorksheetWriter(sheet, io.BytesIO())
    sheet._writer.cleanup = lambda: None
    sheet._writer.write_top()


class _Archive(zipfile.ZipFile):
    def write(self, filename: Any, arcname: Any = None, *options: Any, **named: Any) -> None:
        if isinstance(filename, io.BytesIO):
            self.writestr(arcname, filename.getvalue())
        else:
            super().write(filename, arcname, *options, **named)
