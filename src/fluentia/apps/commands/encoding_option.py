"""The option of every command that reads a table or a text."""

import argparse

from fluentia.errors import UsageError
from fluentia.tables.text import check_encoding


def add_encoding_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--encoding",
        type=_encoding,
        metavar="NAME",
        help="of a table or text that is not Unicode, such as gbk, cp1251 or shift_jis "
        "(default: windows-1252, with a warning)",
    )


def _encoding(name: str) -> str:
    try:
        check_encoding(name)
    except UsageError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return name
