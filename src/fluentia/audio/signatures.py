"""What a file's first bytes say about it. FFmpeg has one error code for every file that it cannot open."""

import re

FORMATS = "WAV, FLAC, MP3, OGG, M4A or WebM"
HEAD_BYTES = 1024

_SIGNATURES = {
    "WAV": rb"(RIF[FX]|RF64)(....WAVE|.{0,7}\Z)",
    "FLAC": rb"fLaC",
    "MP3": rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
    "OGG": rb"OggS",
    "M4A": rb"....ftyp(?!hei|mif1|avif)",  # those brands are photos
    "WebM": rb"\x1a\x45\xdf\xa3",
}
_PLAYLIST = rb"(?i)(\xef\xbb\xbf)?\s*(#EXTM3U|ffconcat|\[playlist\]|v=0\s|.*<(MPD|asx|smil|playlist)\b)"
_TEXT = rb"[^\x00-\x08\x0e-\x1a]+\Z|\xff\xfe.\x00"  # the second is UTF-16


def why_unreadable(head: bytes) -> str:
    """The cause, for a file that could not be opened as audio."""
    for name, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            part = "index" if name == "M4A" else "header"
            return f"cannot decode the file: it starts as {name}, but its {part} is cut off or damaged"
    if re.match(_PLAYLIST, head, re.DOTALL):
        return "this is a playlist, not a recording. Give the recordings that it names"
    if head.startswith(b"version https://git-lfs"):
        return "this is a Git LFS pointer, not a recording. Run `git lfs pull`"
    if re.match(_TEXT, head, re.DOTALL):
        return f"this is a text file, not {FORMATS} audio"
    return f"cannot decode the file: it is not {FORMATS} audio"
