"""The errors that Fluentia raises on purpose. Their messages are written for users."""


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
