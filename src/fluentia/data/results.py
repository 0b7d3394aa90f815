"""Assessments as a table on disk: CSV, TSV, JSON Lines or Parquet.

Programs read the columns by name: add to them, and rename none.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from fluentia.core.files import is_stream
from fluentia.errors import UsageError, needs_extra
from fluentia.features.measures import MEASURES
from fluentia.scoring.model import Model
from fluentia.tables.writing import encoding_for, table_lines

Record = Mapping[str, Any]
Columns = Mapping[str, type]

_READING: Columns = {
    **dict.fromkeys(("words_correct_per_minute", "completeness", "accuracy", "match"), float),
    "off_script": bool,
}
COLUMNS: Columns = {
    **dict.fromkeys(("file", "id", "speaker", "status", "reason"), str),
    **dict.fromkeys(("score", "interval_low", "interval_high", "prosody"), float),
    **dict.fromkeys(("meaning", "warnings", "transcript", "prompt"), str),
    **MEASURES,
    **_READING,
    **dict.fromkeys(("scale_low", "scale_high"), float),
    **dict.fromkeys(("model", "language"), str),
    "audio_s": float,
    "fast": bool,
    "intent": str,
    "intent_confidence": float,
    "slots": str,
    "version": str,
    "flags": str,
    "voice_count": int,
    "scored_voice": str,
}

Writer = Callable[[Path, Columns, Iterable[Record]], None]

_ROWS_A_GROUP = 5_000


def columns_for(model: Model) -> Columns:
    """Every model's columns, and then those of this one's further outputs and features."""
    added = (*map(output_column, model.outputs), *model.front_end.transforms)
    return {**COLUMNS, **{name: float for name in added if name not in COLUMNS}}


def output_column(name: str) -> str:
    """With a suffix, an output such as `accuracy` cannot take another column's name."""
    return {"fluency": "score", "prosody": "prosody"}.get(name, f"{name}_score")


def flat_row(record: Record) -> Record:
    """A value for each of COLUMNS that has one, among other keys."""
    row = {**record, **record["features"], **(record["reading"] or {})}
    row |= {output_column(name): value for name, value in record["outputs"].items()}
    for name in ("interval", "scale"):
        row[f"{name}_low"], row[f"{name}_high"] = record[name] or (None, None)
    row["warnings"] = " | ".join(record["warnings"]) or None
    row["flags"] = " ".join(record["flags"]) or None
    scored = [str(voice["voice"]) for voice in record["voices"] if voice["scored"]]
    row["voice_count"] = len(record["voices"]) or None
    row["scored_voice"] = "all" if scored[1:] else next(iter(scored), None)
    row["transcript"] = record["transcript"] or None
    row["slots"] = json.dumps(record["slots"], ensure_ascii=False) if record["slots"] else None
    return row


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
                import pyarrow.parquet  # noqa: F401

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


def write_parquet(path: Path, columns: Columns, records: Iterable[Record]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {str: pa.string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_()}
    schema = pa.schema({name: types[kind] for name, kind in columns.items()})
    rows = (tuple(map(record.get, columns)) for record in records)
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, _ROWS_A_GROUP)):
            writer.write_table(pa.table(list(zip(*group, strict=True)), schema=schema))
