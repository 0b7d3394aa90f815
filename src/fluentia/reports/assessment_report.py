"""One assessment as a self-contained HTML file, drawn by the practice page's own scripts."""

import base64
import io
import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

import av
import numpy as np

from fluentia.audio import SAMPLE_RATE, Samples
from fluentia.core.wording import clock
from fluentia.reports.page import Html, document, heading, paragraph, table, warning_box
from fluentia.reports.provenance import provenance
from fluentia.reports.sounds import sounds_script
from fluentia.reports.textgrid import turns_of
from fluentia.scoring.assessment import ATTEMPT_FLAGS
from fluentia.text.languages import WRITTEN_WITHOUT_SPACES

LONGEST_EMBEDDED_S = 3600  # 15 MB, which still goes by email

# Each comes after those that it imports. They share one scope here, so their top-level names must differ.
_MODULES = (
    "dom",
    "wording",
    "flags",
    "level",
    "measure-names",
    "provenance",
    "waveform",
    "voices",
    "pieces",
    "player",
    "timeline",
    "score",
    "passage",
    "details",
    "result",
)
_IMPORT = re.compile(r"^import [^;]*;\n", re.MULTILINE)
_DARK = "screen and (prefers-color-scheme: dark)"

PEAKS_PER_S = 50
_PEAK_STEPS = 999
_BIT_RATE = 24_000  # constant, so that a browser seeks to the right spot
_HEADROOM = 0.9
_BLOCK = 10 * SAMPLE_RATE
_LAME_DELAY = 576  # samples
_DELAY_AT = 141  # in the Info header: 12 bits of delay, then 12 of padding


def assessment_report(assessment: Mapping[str, Any], samples: Samples | None) -> str:
    """`assessment` is `Assessment.to_dict()`. Without `samples`, at 16 kHz, there is no waveform or sound."""
    content: dict[str, Any] = {"result": dict(assessment)}
    if samples is not None and len(samples):
        content["waveform"] = {"peaks": waveform_peaks(samples), "perSecond": PEAKS_PER_S}
        if len(samples) <= LONGEST_EMBEDDED_S * SAMPLE_RATE:
            content["audioUrl"] = audio_url(samples)
    data = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")  # or text could end the script
    script, style = _script_and_style()
    name = assessment["file"] or "Recording"
    summary = "\n".join(part.markup for part in _summary(assessment))
    body = f"""<body class="fluentia">
<header><p>Fluency report</p><h1><bdi>{escape(name)}</bdi></h1></header>
<main><noscript>{summary}</noscript></main>
<script type="application/json" id="content">{data}</script>"""
    return document(f"{name}: fluency report", Html(body), style, script, data="media-src")


def _summary(assessment: Mapping[str, Any]) -> Iterator[Html]:
    """For previews in mail programs and course sites, which run no scripts."""
    reading, flags = assessment["reading"], set(assessment.get("flags", ()))
    if reading and reading["off_script"]:
        flags.add("off_script")  # release 0.2.0 had no flags
    if causes := [cause for flag, cause in ATTEMPT_FLAGS.items() if flag in flags]:
        yield heading(f"Flagged: {'; '.join(causes)}")
        yield paragraph("This attempt counts in no mean and no comparison. Listen before you give a mark.")
    if assessment["score"] is None:
        yield paragraph(f"No score: {assessment['reason']}")
    else:
        yield from _findings(assessment)
    yield paragraph(f"Made by {provenance(assessment)}")


def _findings(assessment: Mapping[str, Any]) -> Iterator[Html]:
    yield warning_box(assessment["warnings"])
    grades = [*_level(assessment.get("level"))]
    grades.insert(0 if assessment.get("calibrated") else len(grades), _score(assessment))
    yield from grades
    if pronunciation := assessment.get("pronunciation"):
        yield paragraph(f"Pronunciation: {pronunciation['score']:.1f} out of 10.")
    if strength := assessment.get("strength"):
        yield from (heading("What went well"), paragraph(strength["message"]))
    if assessment["feedback"]:
        yield heading("To work on")
        yield from (paragraph(remark["message"]) for remark in assessment["feedback"])
    if lines := [line for line in _transcript(assessment) if line]:
        yield from (heading("Transcript"), *map(paragraph, lines))
    yield paragraph("Open this file in a browser for the timeline and the rest of the report.")


def _level(level: Mapping[str, Any] | None) -> Iterator[Html]:
    if level is None:
        return
    low, high = level["interval"]
    yield paragraph(
        f"Level: {level['value']:.1f} of 5: {level['meaning']}. "
        f"Most likely {low:.1f} to {high:.1f} (90% interval)."
    )
    rows = [
        [one["label"], *(f"{value:.1f}" for value in (one["value"], *one["norms"]))]
        for one in level["measures"]
    ]
    yield table(["", "This answer", "Level 1", "2", "3", "4", "5"], rows)
    yield paragraph(level["basis"])


def _score(assessment: Mapping[str, Any]) -> Html:
    (low, high), (bottom, top) = assessment["interval"], assessment["scale"]
    meaning, level, is_mark = assessment["meaning"], assessment.get("level"), assessment.get("calibrated")
    label, judge = ("Mark", "The teacher") if is_mark else ("Fluency", "A panel of raters")
    band, likely = f": {meaning}" if meaning else "", f"{judge} would most likely give"
    if assessment.get("few_words"):
        band = ", from too few words for a band"
    elif level and meaning == level["meaning"]:
        band, likely = "", "This score is on the scale of read sentences:"
    return paragraph(
        f"{label}: {assessment['score']:g} on a scale of {bottom:g} to {top:g}{band}. "
        f"{likely} {low:g} to {high:g} (90% interval)."
    )


def _transcript(assessment: Mapping[str, Any]) -> Iterator[str]:
    """With several voices, a line for each turn."""
    turns, words = turns_of(assessment), assessment["words"]
    if not turns:
        yield assessment["transcript"]
        return
    middles_s = [(word["start_s"] + word["end_s"]) / 2 for word in words]
    firsts = [0, *(bisect_left(middles_s, turn.start_s) for turn in turns[1:])]
    space = "" if assessment["language"] in WRITTEN_WITHOUT_SPACES else " "
    for turn, first, end in zip(turns, firsts, [*firsts[1:], len(words)], strict=True):
        said = space.join(word["text"] for word in words[first:end])
        yield f"{clock(turn.start_s)}, {turn.label}{': ' if said else ''}{said}"


@cache
def _script_and_style() -> tuple[str, str]:
    shared, own = files("fluentia") / "apps/service/static", files("fluentia") / "reports"
    scripts = [*(shared / f"{module}.js" for module in _MODULES), own / "assessment_report.js"]
    styles = [shared / "result.css", shared / "timeline.css", own / "assessment_report.css"]
    dark = (shared / "dark.css").read_text(encoding="utf-8")
    return (
        sounds_script() + "".join(_IMPORT.sub("", file.read_text(encoding="utf-8")) for file in scripts),
        "".join(file.read_text(encoding="utf-8") for file in styles) + f"@media {_DARK} {{\n{dark}}}\n",
    )


def waveform_peaks(samples: Samples) -> list[int]:
    """The loudest sample of each fiftieth of a second, as a share of the loudest of all."""
    starts = np.arange(0, len(samples), SAMPLE_RATE // PEAKS_PER_S)
    peaks = np.maximum(np.maximum.reduceat(samples, starts), -np.minimum.reduceat(samples, starts))
    steps: list[int] = np.rint(peaks / _loudest(samples) * _PEAK_STEPS).astype(int).tolist()
    return steps


def audio_url(samples: Samples) -> str:
    """A `data:` URL. MP3 is the one compact format that every browser plays."""
    gain = np.float32(_HEADROOM / _loudest(samples))
    file = io.BytesIO()
    with av.open(file, "w", format="mp3") as container:
        stream = container.add_stream("libmp3lame", rate=SAMPLE_RATE, layout="mono", bit_rate=_BIT_RATE)
        assert isinstance(stream, av.AudioStream)
        for start in range(0, len(samples), _BLOCK):
            block = (gain * samples[None, start : start + _BLOCK]).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(block, format="flt", layout="mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, start
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return "data:audio/mpeg;base64," + base64.b64encode(_with_true_delay(file.getvalue())).decode()


def _with_true_delay(mp3: bytes) -> bytes:
    """At this rate PyAV 19 states too short a delay, so that the sound would lag the words by 33 ms."""
    at = mp3.index(b"Info") + _DELAY_AT
    padding = int.from_bytes(mp3[at : at + 3]) & 0xFFF
    return mp3[:at] + (_LAME_DELAY << 12 | padding).to_bytes(3) + mp3[at + 3 :]


def _loudest(samples: Samples) -> float:
    """With a floor, so that the hiss of a silent take is not turned up."""
    return max(float(samples.max()), -float(samples.min()), 0.03)
