"""Writing records as CSV, TSV, JSON Lines or Parquet, a few at a time."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from fluentia.apps.batch.columns import Columns, Record
from fluentia.errors import UsageError, needs_extra
from fluentia.files import is_stream
from fluentia.tables.writing import encoding_for, table_lines

Writer = Callable[[Path, Columns, Iterable[Record]], None]


def writer_for(output: Path) -> Writer:
    """Ask before scoring: a wrong name or a missing library must not show only at the end."""
    match output.suffix.lower():
        case ".csv":
            return partial(_write_delimited, separator=",", encoding=encoding_for(output))
        case ".tsv":
            return partial(_write_delimited, separator="\t", encoding="utf-8")
        case ".jsonl":
            return write_json_lines
        case ".parquet":
            with needs_extra("parquet"):
                from fluentia.apps.batch.parquet import write_parquet

            return write_parquet
        case _ if is_stream(output):  # such as /dev/stdout
            return partial(_write_delimited, separator=",", encoding="utf-8")
    raise UsageError(f"{output}: expected a name that ends in .csv, .tsv, .jsonl or .parquet")


def write_json_lines(path: Path, _: Columns, records: Iterable[Record]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def _write_delimited(
    path: Path, columns: Columns, records: Iterable[Record], *, separator: str, encoding: str
) -> None:
    rows = (list(map(record.get, columns)) for record in records)
    with path.open("w", encoding=encoding, newline="") as file:
        file.writelines(table_lines(list(columns), rows, separator=separator))
