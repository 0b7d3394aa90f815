"""What an export is named, and the seal that shows whose it is and whether someone has changed it."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from fluentia.core.files import StrPath

Source = StrPath | bytes

_NAME_BYTES = 100  # two such parts, a digest and an extension stay under the usual limit of 255
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)")

_SEAL = re.compile(rb"Fluentia export (\w{16}) (\w{16}) (\w{16})")
_HEAD_BYTES = 512


class Origin(NamedTuple):
    """Two digests: of which recording a file describes, and of all that its content depends on."""

    recording: str
    content: str


def recording_digest(source: Source) -> str:
    return short_digest(source if isinstance(source, bytes) else os.fsencode(os.path.realpath(source)))


def stems(name: str, source: Source, recording: str) -> tuple[str, str]:
    """The plain name, and one that no other recording has, for when that is taken."""
    stem = _safe(name) or "recording"
    if _WINDOWS_DEVICE.match(stem):
        stem = f"_{stem}"
    folder = "" if isinstance(source, bytes) else _safe(Path(os.path.realpath(source)).parent.name)
    return stem, "-".join(filter(None, [stem, folder, recording[:8]]))


def _safe(name: str) -> str:
    """One visible part of a path, which any system can store."""
    plain = "".join(letter if letter.isprintable() and letter not in '/\\:*?"<>|' else "_" for letter in name)
    return plain.encode()[:_NAME_BYTES].decode(errors="ignore").lstrip(". -").rstrip(". ")


def short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def sealed(text: str, origin: Origin, *, after: str, comment: str) -> bytes:
    """`comment` is the format's way to write one, with {} for its words. It follows the first `after`."""

    def with_digest(digest: str) -> bytes:
        words = f"Fluentia export {origin.recording} {origin.content} {digest}"
        return text.replace(after, f"{after} {comment.format(words)}", 1).encode()

    return with_digest(short_digest(with_digest("")))


def origin_of(path: Path) -> Origin | None:
    """What the seal says, from the file's first bytes alone. Praat drops the seal when it saves."""
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
        return None
    with path.open("rb") as file:
        seal = _SEAL.search(file.read(_HEAD_BYTES))
    return Origin(seal[1].decode(), seal[2].decode()) if seal else None


def is_unchanged(path: Path) -> bool:
    """A text editor keeps the seal, so the rest of the file is checked against it."""
    content = path.read_bytes()
    seal = _SEAL.search(content, 0, _HEAD_BYTES)
    return seal is not None and seal[3].decode() == short_digest(content.replace(seal[3], b"", 1))
