"""What the text of one cell means: a name, a number, or nothing."""

import math
import re
import unicodedata

_MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "-", "--", "–", "—", "."}
)
_NUMBER = re.compile(r"[+-]?([0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W\d_]+|\d+")

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
FORMULA_STARTS = ("=", "+", "-", "@")


def clean_cell(text: str) -> str:
    """Trim a cell, compose its accents, and drop the apostrophe that marks a formula-like cell as text."""
    cell = unicodedata.normalize("NFC", text.replace("\0", "").replace("\xa0", " ")).strip()
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or holds a usual mark for "no value" such as NA."""
    return cell.casefold() in _MISSING


def parse_number(cell: str) -> float | None:
    """The finite number in a cell, or None. A comma is a decimal mark, never a thousands mark."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text.replace(",", "."))
    return number if math.isfinite(number) else None


def header_words(name: str) -> list[str]:
    """The words of a column name, without case or accents: "Rater1 (Âge)" gives rater, 1, age."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    return _WORD.findall(_WORD_START.sub(" ", letters).casefold())


def header_key(name: str) -> str:
    """What is the same in all spellings of a column name, such as "File Name" and "file_name"."""
    return "".join(header_words(name))
