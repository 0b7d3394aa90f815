"""What the OpenAPI document says. The result's own schema comes from the Assessment dataclass."""

from dataclasses import dataclass
from typing import Any, Literal

from fluentia.scoring.assessment import Assessment

DESCRIPTION = """Scores how fluently a language learner speaks. Audio is never kept or logged.

OpenAPI cannot describe the WebSocket `/v1/stream`. Send it `{"sample_rate": 16000}`, with optional `text`,
`language`, `speaker`, `from`, `to`, `min_speech`, `min_pause` and `api_key`; then 16-bit little-endian mono
PCM; then `{"type": "end"}`. It sends `ready`, a `progress` about each second, and `final`, whose `result` is
an Assessment, or else `error`.
"""


@dataclass(frozen=True)
class Error:
    """`reason` is written for people. `code` repeats the HTTP status."""

    status: Literal["error"]
    reason: str
    code: int


@dataclass(frozen=True)
class Health:
    """The service answers only once its model is loaded. The limits are those of one recording."""

    status: Literal["ok"]
    model: str
    language: str
    scale: tuple[float, float]
    needs_key: bool
    version: str
    max_duration_s: float
    max_mb: float


def _optional_number(kind: str, least: int, description: str) -> dict[str, Any]:
    """Blank by default, or the docs page would fill in a number of its own and send it."""
    return {
        "anyOf": [{"type": kind, "minimum": least}, {"type": "string", "maxLength": 0}],
        "default": "",
        "description": description,
    }


# Written out, because FastAPI reads a form that it declares, and spools the audio to the disk.
_FORM = {
    "type": "object",
    "required": ["audio"],
    "properties": {
        "audio": {"type": "string", "format": "binary", "description": "WAV, FLAC, MP3, OGG, M4A or WebM."},
        "text": {"type": "string", "default": "", "description": "The prompt, if one was read aloud."},
        "language": {"type": "string", "default": "", "description": "The language spoken, such as fr."},
        "speaker": {"type": "string", "default": "", "description": "main, all, or a voice's number from 1."},
        "channel": _optional_number("integer", 1, "The one channel to score. Otherwise they are mixed."),
        "from": _optional_number("number", 0, "Score from this many seconds on. Also named from_s."),
        "to": _optional_number("number", 0, "Score up to this many seconds. Also named to_s."),
        "min_speech": _optional_number("number", 0, "Flag an answer of fewer seconds as too_short."),
        "min_pause": _optional_number("number", 0, "The shortest pause to list and measure, in seconds."),
        "annotations": {"type": "string", "format": "binary", "description": "A corrected TextGrid."},
    },
}
SCORE_BODY = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}

_REFUSALS = {
    400: "The form is malformed.",
    401: "The API key is missing or wrong.",
    403: "The page's origin is not allowed.",
    408: "The upload stalled.",
    413: "The recording is too large or too long.",
    415: "The body is not multipart/form-data.",
    422: "The recording, prompt, language, speaker, channel or times cannot be used.",
    503: "The queue is full, or the service is shutting down. Retry-After says when to try again.",
}
SCORE_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"model": Assessment, "description": "The status is `scored`, or `unscorable` with a reason."},
    **{code: {"model": Error, "description": meaning} for code, meaning in _REFUSALS.items()},
}
