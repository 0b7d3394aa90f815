"""An assessment as one flat row. Programs read these columns by name: add to them, and rename none."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from fluentia.features.measures import measure
from fluentia.features.timeline import Timeline

Record = Mapping[str, Any]
Columns = Mapping[str, type]

# Asked of the code that measures them, so that a new feature cannot be left out.
FEATURES: Columns = {
    name: type(value)
    for name, value in measure(Timeline(0.0, 1.0, (), (), (), "en"), np.zeros(0, np.float32), 0).items()
}
_READING: Columns = {
    **dict.fromkeys(("words_correct_per_minute", "completeness", "accuracy", "match"), float),
    "off_script": bool,
}
COLUMNS: Columns = {
    **dict.fromkeys(("file", "id", "speaker", "status", "reason"), str),
    **dict.fromkeys(("score", "interval_low", "interval_high", "prosody"), float),
    **dict.fromkeys(("meaning", "warnings", "transcript", "prompt"), str),
    **FEATURES,
    **_READING,
    **dict.fromkeys(("scale_low", "scale_high"), float),
    **dict.fromkeys(("model", "language"), str),
    "audio_s": float,
    "fast": bool,
    "intent": str,
    "intent_confidence": float,
    "slots": str,
    "version": str,
}


def flat_row(record: Record) -> Record:
    """A value for each of COLUMNS that has one, among other keys."""
    row = {**record, **record["features"], **(record["reading"] or {})}
    for name in ("interval", "scale"):
        row[f"{name}_low"], row[f"{name}_high"] = record[name] or (None, None)
    row["warnings"] = " | ".join(record["warnings"]) or None
    row["transcript"] = record["transcript"] or None
    row["slots"] = json.dumps(record["slots"], ensure_ascii=False) if record["slots"] else None
    return row
