"""The comment that ends an export, and proves that Fluentia wrote the file and nobody has changed it."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

_SEAL = re.compile(rb"\n[^\n]{1,8}Fluentia export (\w{16}) (\w{16}) (\w{16})[^\n]{0,8}\n\Z")
_TAIL_BYTES = 128


class Origin(NamedTuple):
    """Two digests: of which recording a file describes, and of all that its content depends on."""

    recording: str
    content: str


def short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def sealed(text: str, origin: Origin, comment: str) -> bytes:
    """`text` ends with a new line. `comment` is the format's way to write one, with {} for its words."""
    body = text.encode()
    words = f"Fluentia export {origin.recording} {origin.content} {short_digest(body)}"
    return body + f"{comment.format(words)}\n".encode()


def origin_of(path: Path) -> Origin | None:
    """What the seal says, from the file's last bytes alone. Praat drops the seal when it saves."""
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
        return None
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        seal = _SEAL.search(file.read())
    return Origin(seal[1].decode(), seal[2].decode()) if seal else None


def is_unchanged(path: Path) -> bool:
    """A text editor keeps the seal, so the rest of the file is checked against it."""
    content = path.read_bytes()
    seal = _SEAL.search(content, max(len(content) - _TAIL_BYTES, 0))
    return seal is not None and seal[3].decode() == short_digest(content[: seal.start() + 1])
