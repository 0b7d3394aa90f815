"""A stream's audio so far, in memory."""

import io
import wave

from fluentia.apps.service.refusals import too_large
from fluentia.apps.service.settings import Settings
from fluentia.audio.limits import check_duration
from fluentia.errors import AudioError

_SAMPLE_BYTES = 2


class PcmBuffer:
    """16-bit little-endian mono. A chunk may end in the middle of a sample."""

    def __init__(self, sample_rate: int, settings: Settings) -> None:
        self._rate, self._settings = sample_rate, settings
        self._content = bytearray()
        self._read = 0

    @property
    def unread_s(self) -> float:
        return self._seconds(len(self._content) - self._read)

    def add(self, chunk: bytes) -> None:
        size = len(self._content) + len(chunk)
        check_duration(self._seconds(size), self._settings.max_duration_s)
        if size > self._settings.max_bytes:
            raise too_large(self._settings.max_mb)
        self._content += chunk

    def read(self, most_s: int) -> bytes:
        chunk = bytes(self._content[self._read : self._read + most_s * self._rate * _SAMPLE_BYTES])
        self._read += len(chunk)
        return chunk

    def take_wav(self) -> bytes:
        """Empty the buffer into a file, which is then decoded and scored exactly as an upload is."""
        content, self._content = self._content, bytearray()
        self._read = 0
        del content[len(content) - len(content) % _SAMPLE_BYTES :]
        if not content:
            raise AudioError("the stream is empty: it ended before any samples came")
        file = io.BytesIO()
        with wave.open(file, "wb") as writer:
            writer.setparams((1, _SAMPLE_BYTES, self._rate, 0, "NONE", ""))
            writer.writeframes(content)
        return file.getvalue()

    def _seconds(self, size: int) -> float:
        return size / _SAMPLE_BYTES / self._rate
