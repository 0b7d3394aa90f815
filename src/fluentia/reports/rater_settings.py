"""What made a consensus or an evaluation, in the words of the command line."""

import shlex
from collections.abc import Mapping

from fluentia.core.version import __version__
from fluentia.core.wording import printable


def consensus_provenance(settings: Mapping[str, object]) -> str:
    """Such as "Fluentia 0.3.0, --method mean --scale 1-5"."""
    return f"Fluentia {__version__}, {as_options(settings)}"


def as_options(settings: Mapping[str, object]) -> str:
    options = []
    for name, value in settings.items():
        option = f"--{name.removesuffix('_s').replace('_', '-')}"
        if value is True:
            options.append(option)
        elif value is not False:
            shown = f"{value:g}" if isinstance(value, float) else printable(str(value))
            options.append(f"{option} {shlex.quote(shown)}")
    return " ".join(options)
