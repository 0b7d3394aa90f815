"""The audio track of a media file, read through FFmpeg as blocks of floats."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from typing import IO, Any

import av
import numpy as np

from fluentia.audio import Samples
from fluentia.audio.limits import block_length, check_duration, check_layout
from fluentia.audio.signatures import FORMATS, HEAD_BYTES, is_cut_wav, why_unreadable
from fluentia.errors import AudioError

_OPTIONS = {
    # Playlists and other formats that name further files or URLs are left out on purpose.
    "format_whitelist": "wav,w64,aiff,au,caf,nistsphere,flac,mp3,ogg,mov,matroska,aac,amr,asf",
    "protocol_whitelist": "none",
    "max_probe_packets": "1",  # else half the time for a short WAV goes on seeking other codecs in its PCM
}
# Before PyAV 19, a tag that is not UTF-8 fails the whole file without this argument; 19 has dropped it.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)
_MEASURE_AFTER_S = 60  # a shorter file is decoded as quickly as it is measured
_JUMP_S = 0.2  # browsers' timestamps jitter by less
_SHORTFALL_S = 0.5


class Track:
    """A file's first audio track. `damaged` is known once `blocks` has run to its end."""

    def __init__(self, file: IO[bytes], limit_s: float) -> None:
        self._file, self._limit_s = file, limit_s
        size = file.seek(0, os.SEEK_END)
        self._head = _Cursor(file).read(HEAD_BYTES)
        if not self._head:
            raise AudioError("the file is empty (0 bytes)")
        self.damaged = is_cut_wav(self._head, size)

    def blocks(self) -> Iterator[tuple[Samples, int]]:
        """Yield arrays of shape (channels, samples), each with its rate. Both can change along a file."""
        duration_s = 0.0
        for (_, _, channels, rate), frames in groupby(self._frames(), _form):
            check_layout(rate, channels, AudioError)
            for block in _gathered(frames, block_length(rate, channels)):
                before_s, duration_s = duration_s, duration_s + block.shape[1] / rate
                check_duration(duration_s, self._limit_s)
                if before_s <= _MEASURE_AFTER_S < duration_s:
                    self.check_packets_duration()
                yield block, rate
        if not duration_s and self.damaged:
            raise AudioError("cannot decode the file: its audio is cut off or damaged")
        if not duration_s:
            raise AudioError("the file is empty: it has a header, but no samples")

    @contextmanager
    def _open(self) -> Iterator[tuple[av.container.InputContainer, av.AudioStream]]:
        try:
            container = av.open(_Cursor(self._file), "r", container_options=dict(_OPTIONS), **_LENIENT_TAGS)
        except av.FFmpegError:
            raise AudioError(why_unreadable(self._head)) from None
        with container:
            if not container.streams:
                raise AudioError(why_unreadable(self._head))
            if not container.streams.audio:
                raise AudioError("the file has no audio track")
            known = [stream for stream in container.streams.audio if stream.codec_context is not None]
            if not known:
                raise AudioError(f"cannot decode the file: unknown audio codec. Save it as {FORMATS}")
            yield container, known[0]

    def _frames(self) -> Iterator[av.AudioFrame]:
        """Demuxers skip damage without an error, so the timestamps are watched too."""
        with self._open() as (container, stream):
            end_s = None
            for frame in self._decoded(container, stream):
                if frame.time is not None and frame.sample_rate:
                    if end_s is not None and frame.time > end_s + _JUMP_S:
                        self.damaged = True
                    end_s = frame.time + frame.samples / frame.sample_rate
                yield frame
            if (end_s or 0) < _stated_duration_s(container, stream) - _SHORTFALL_S:
                self.damaged = True

    def _decoded(
        self, container: av.container.InputContainer, stream: av.AudioStream
    ) -> Iterator[av.AudioFrame]:
        try:
            for packet in container.demux(stream):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self.damaged = True
        except av.FFmpegError:
            self.damaged = True

    def check_packets_duration(self) -> None:
        """Add up the packets without decoding them. Headers lie: piped files claim no length, or days."""
        with self._open() as (container, stream), suppress(av.FFmpegError):  # decoding reports the damage
            tick_s, ticks = float(stream.time_base or 0), 0
            for packet in container.demux(stream):
                ticks += packet.duration or 0
                check_duration(ticks * tick_s, self._limit_s)


class _Cursor:
    """A position of its own in a shared file. It has no name, from which FFmpeg would guess the format."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def read(self, size: int) -> bytes:
        self._file.seek(self._position)
        content = self._file.read(size)
        self._position += len(content)
        return content

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        try:
            self._file.seek(self._position)
            self._position = self._file.seek(offset, whence)
        except (OSError, ValueError, OverflowError):
            return -1  # FFmpeg probes outside short files, and expects an error code
        return self._position


def _stated_duration_s(container: av.container.InputContainer, stream: av.AudioStream) -> float:
    """The length that the header gives. It is 0 where FFmpeg may have guessed one from the bit rate."""
    demuxer = container.format.name.split(",")[0]
    # Only an MP3 with an encoder's header, which also counts the frames, has a start time.
    if demuxer in ("flac", "mov") or (demuxer == "mp3" and stream.start_time):
        return float((stream.duration or 0) * (stream.time_base or 0))
    # Matroska states one length for all tracks. A track has its own only when it is such a guess.
    if demuxer == "matroska" and len(container.streams) == 1 and stream.duration is None:
        return (container.duration or 0) / av.time_base
    return 0.0


def _form(frame: av.AudioFrame) -> tuple[str, str, int, int]:
    return frame.format.name, frame.layout.name, frame.layout.nb_channels, frame.sample_rate


def _gathered(frames: Iterator[av.AudioFrame], length: int) -> Iterator[Samples]:
    queue, to_float = av.AudioFifo(), av.AudioResampler(format="flt")
    for frame in chain(frames, [None]):
        if frame is not None:
            frame.pts = None  # the queue refuses gaps in the timestamps
            queue.write(frame)
        if (frame is None or queue.samples >= length) and (block := queue.read()):
            for converted in to_float.resample(block):
                yield np.asarray(converted.to_ndarray(), np.float32).reshape(converted.samples, -1).T
