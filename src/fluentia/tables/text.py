"""Reading a user's file, within a limit and with messages that name the cause."""

import codecs
import io
import logging
import os
import re
from collections.abc import Iterator
from typing import IO

from fluentia.core.files import StrPath
from fluentia.errors import DataError, UsageError

logger = logging.getLogger(__name__)
# It reports replaced characters, which `decode` refuses.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())

MOST_BYTES = 100_000_000

_ASSUMED_ENCODING = "windows-1252"
_ADVICE = "Name its encoding with --encoding, such as gbk, cp1251 or shift_jis, or save it as UTF-8."
_UTF_16_ADVICE = "If it is in UTF-16, give --encoding utf-16-le or utf-16-be."
_HEAD = 8000
_BLOCK = 1 << 20
_CONTROL = re.compile("[\x01-\x08\x0e-\x19]")


def read_bytes(path: StrPath, *, limit: int = MOST_BYTES, allow_empty: bool = False) -> bytes:
    try:
        with open(path, "rb") as file:
            _check_size(os.fstat(file.fileno()).st_size, str(path), limit)
            data = read_stream(file, source=str(path), limit=limit)
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror or error}.") from error
    if not data and not allow_empty:
        raise DataError(f"{path} is empty.")
    return data


def read_stream(stream: IO[bytes] | io.BufferedIOBase, *, source: str, limit: int = MOST_BYTES) -> bytes:
    """All of a stream. One that runs past the limit, as an endless pipe does, is not read further."""
    blocks, size = [], 0
    while block := stream.read(_BLOCK):
        size += len(block)
        _check_size(size, source, limit)
        blocks.append(block)
    return b"".join(blocks)


def _check_size(size: int, source: str, limit: int) -> None:
    if size > limit:
        raise DataError(f"{source} is larger than the limit of {limit / 1e6:g} MB. Split it into parts.")


def check_encoding(name: str | None) -> None:
    if name is None:
        return
    try:
        b"a".decode(name, "replace")  # unlike codecs.lookup, this refuses base64 and the like
    except (LookupError, ValueError):
        raise UsageError(
            f"unknown text encoding {name!r}. Expected a name such as gbk, cp1251, shift_jis or windows-1252"
        ) from None


def decode(
    data: bytes, *, source: str, encoding: str | None = None, warnings: list[str] | None = None
) -> str:
    """Text that is Unicode, or else in `encoding`, or else, with a warning, in Windows-1252.

    So one `encoding` serves a command that reads several files, of which only some are in a code page.
    The warning is added to `warnings` or, without that list, logged.
    """
    from bs4.dammit import UnicodeDammit  # slow to import, and `score` reads no text

    check_encoding(encoding)
    if not data.removeprefix(codecs.BOM_UTF8):
        return ""
    names = ["utf-8", encoding or _ASSUMED_ENCODING]
    if (_codec(encoding) or "").startswith(("utf-16", "utf-32")):
        # Nearly any bytes are valid UTF-16, and text in UTF-16, for all its zero bytes, can be valid UTF-8.
        names = names[::-1] if b"\0" in data else names[:1]
    decoded = UnicodeDammit(data, user_encodings=names)
    text, used = decoded.unicode_markup, _codec(decoded.original_encoding)
    # The library goes on to guess. Its guess, which depends on what else is installed, is never taken.
    allowed = {_codec(name) for name in (decoded.detector.sniffed_encoding, *names) if name}
    readable = used in allowed and not decoded.contains_replacement_characters
    head = text[:_HEAD] if text and readable else data[:_HEAD].decode("latin-1")
    if "\0" in head and _CONTROL.search(head):
        raise DataError(
            f"{source} is not text: it holds binary data, as a recording or a photo does. {_UTF_16_ADVICE}"
        )
    if text is None or not readable:
        raise DataError(f"{source} is not text in Unicode or {encoding or 'Windows-1252'}. {_ADVICE}")

    warning = None
    if encoding is None and used == _codec(_ASSUMED_ENCODING):
        warning = f"{source} is not Unicode, and was read as Windows-1252. Are its letters wrong? {_ADVICE}"
    elif 4 * head.rstrip("\0").count("\0") > len(head):
        warning = f"{source} holds zero bytes. {_UTF_16_ADVICE}"
    if warning and warnings is None:
        logger.warning("%s", warning)
    elif warning and warnings is not None:
        warnings.append(warning)
    return text


def _codec(name: str | None) -> str | None:
    try:
        return codecs.lookup(name or "").name
    except LookupError:
        return None


def read_text(path: StrPath, *, encoding: str | None = None, warnings: list[str] | None = None) -> str:
    """The text of a file of up to 100 MB. `encoding` is that of a file that is not Unicode.

    Without it, such a file is read as Windows-1252, and a warning is added to `warnings`, or else logged.
    """
    return decode(read_bytes(path), source=str(path), encoding=encoding, warnings=warnings)


def split_lines(text: str) -> list[str]:
    """Split at line breaks alone: `str.splitlines` also splits at form feeds and other separators."""
    return [line.rstrip("\r\n") for line in io.StringIO(text, newline="")]


def stream_lines(stream: IO[bytes], *, source: str, encoding: str | None = None) -> Iterator[str]:
    """Each line as soon as it arrives, so that another program can ask and wait for each reply."""
    warned = False
    while data := stream.readline(MOST_BYTES + 1):
        _check_size(len(data), f"a line of {source}", MOST_BYTES)
        if b"\0" in data or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            data += read_stream(stream, source=source)  # in UTF-16, a line does not end at the byte of "\n"
        warnings: list[str] = []
        text = decode(data, source=source, encoding=encoding, warnings=warnings)
        if warnings and not warned:
            logger.warning("%s", warnings[0])
            warned = True
        yield from split_lines(text)
