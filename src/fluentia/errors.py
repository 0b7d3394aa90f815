"""The errors that Fluentia raises on purpose. Their messages are written for users."""

from collections.abc import Iterator
from contextlib import contextmanager


class FluentiaError(Exception):
    """The root of every error below."""


class UsageError(FluentiaError, ValueError):
    """An option or argument has a value that cannot work."""


class AudioError(FluentiaError):
    """A recording is missing, cannot be decoded, or is past a limit."""


class AudioTooLongError(AudioError):
    """A recording lasts longer than the limit."""


class ModelError(FluentiaError):
    """A model cannot be found, fetched or read."""


class DataError(FluentiaError):
    """A table or a corpus cannot be used as it is."""


class AnnotationError(DataError):
    """A corrected TextGrid is broken, or is not the recording's."""


class OutputError(FluentiaError, OSError):
    """An output or its journal is in use, or cannot be read or written."""


class MissingExtraError(FluentiaError, ImportError):
    """A feature needs a package that comes with one of the optional extras."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put a missing package down to this extra. The outermost block decides: its extra holds the others."""
    try:
        yield
    except (ModuleNotFoundError, MissingExtraError) as error:
        package = (error.name or "").partition(".")[0]
        if package in ("", "fluentia"):
            raise
        raise MissingExtraError(
            f"this needs {package}, which comes with the extra `{extra}`. "
            f'In a checkout, run: pip install ".[{extra}]"',
            name=package,
        ) from None
