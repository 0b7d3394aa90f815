"""What made a result, as one line for any report."""

from collections.abc import Mapping
from typing import Any


def provenance(result: Mapping[str, Any]) -> str:
    """Such as "Fluentia 0.3.0, model en-2, --language en --min-pause 0.4", from `Assessment.to_dict()`."""
    options = [f"--language {result['language']}", *["--fast"] * bool(result.get("fast"))]
    for name, value in (result.get("settings") or {}).items():
        shown = f"{value:g}" if isinstance(value, float) else value
        options.append(f"--{name.removesuffix('_s').replace('_', '-')} {shown}")
    options += ["--annotations"] * bool(result.get("annotations"))
    return f"Fluentia {result.get('version') or '0.2.0'}, model {result['model']}, {' '.join(options)}"
