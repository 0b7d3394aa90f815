"""One assessment as a self-contained HTML file, drawn by the practice page's own scripts."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

from fluentia.audio import SAMPLE_RATE, Samples
from fluentia.reports.embedded_audio import PEAKS_PER_S, audio_url, waveform_peaks
from fluentia.reports.page import Html, paragraph, warning_box

LONGEST_EMBEDDED_S = 3600  # 15 MB, which still goes by email

# Each comes after those that it imports. They share one scope here, so their top-level names must differ.
_MODULES = ("dom", "wording", "waveform", "pieces", "player", "timeline", "score", "details", "result")
_IMPORT = re.compile(r"^import [^;]*;\n", re.MULTILINE)


def assessment_report(assessment: Mapping[str, Any], samples: Samples | None) -> str:
    """`assessment` is `Assessment.to_dict()`. Without `samples`, at 16 kHz, there is no waveform or sound."""
    content: dict[str, Any] = {"result": dict(assessment)}
    if samples is not None and len(samples):
        content["waveform"] = {"peaks": waveform_peaks(samples), "perSecond": PEAKS_PER_S}
        if len(samples) <= LONGEST_EMBEDDED_S * SAMPLE_RATE:
            content["audioUrl"] = audio_url(samples)
    data = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")  # or text could end the script
    script, style = _script_and_style()
    policy = f"default-src 'none'; media-src data:; script-src {_hashed(script)}; style-src {_hashed(style)}"
    name = escape(assessment["file"] or "Recording")
    summary = "\n".join(part.markup for part in _summary(assessment))
    document = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{name}: fluency report</title>
<style>{style}</style>
</head>
<body class="fluentia">
<header><p>Fluency report</p><h1><bdi>{name}</bdi></h1></header>
<main><noscript>{summary}</noscript></main>
<script type="application/json" id="content">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"""
    return document.encode(errors="backslashreplace").decode()  # a file's name need not be valid text


def _summary(assessment: Mapping[str, Any]) -> Iterator[Html]:
    """For previews in mail programs and course sites, which run no scripts."""
    if assessment["score"] is None:
        yield paragraph(f"No score: {assessment['reason']}")
        return
    (low, high), (bottom, top) = assessment["interval"], assessment["scale"]
    yield paragraph(
        f"Fluency: {assessment['score']:g} on a scale of {bottom:g} to {top:g}. "
        f"A panel of raters would most likely give {low:g} to {high:g} (90% interval)."
    )
    yield warning_box(assessment["warnings"])
    yield from (paragraph(remark["message"]) for remark in assessment["feedback"])
    yield paragraph(assessment["transcript"])
    yield paragraph("Open this file in a browser for the timeline and the rest of the report.")


@cache
def _script_and_style() -> tuple[str, str]:
    shared, own = files("fluentia") / "apps/service/static", files("fluentia") / "reports"
    scripts = [*(shared / f"{module}.js" for module in _MODULES), own / "assessment_report.js"]
    styles = [shared / "result.css", shared / "timeline.css", own / "assessment_report.css"]
    return (
        "".join(_IMPORT.sub("", file.read_text(encoding="utf-8")) for file in scripts),
        "".join(file.read_text(encoding="utf-8") for file in styles),
    )


def _hashed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
