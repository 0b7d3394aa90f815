"""Who may use the service, and how much."""

import math
import re
from dataclasses import dataclass, field

from fluentia.audio.limits import MAX_DURATION_S
from fluentia.errors import UsageError

_ORIGIN = re.compile(r"([a-z][a-z0-9+.-]*)://([a-z0-9._-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?/?")
_DEFAULT_PORTS = {("http", ":80"), ("https", ":443")}
_LEAST = {"workers": 1, "max_queue": 0, "max_streams": 0, "max_languages": 1, "grace_s": 0}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """docs/service.md describes each field, as an option of `fluentia serve`."""

    api_key: str | None = field(default=None, repr=False)
    allow_no_key: bool = False
    allowed_origins: tuple[str, ...] = ()
    workers: int | None = None  # the scorer's own concurrency
    max_queue: int = 32
    max_streams: int = 16
    max_languages: int = 8
    max_mb: float = 100
    max_minutes: float = 30
    idle_s: float = 120
    grace_s: float = 10

    def __post_init__(self) -> None:
        if self.api_key is not None and not re.fullmatch(r"[!-~]+", self.api_key):
            raise UsageError("the API key must be one or more ASCII letters, digits or marks, with no spaces")
        for name, least in _LEAST.items():
            if (value := getattr(self, name)) is not None and not least <= value < math.inf:
                raise UsageError(f"expected {least} or more for {name}, received {value}")
        for name in ("max_mb", "max_minutes", "idle_s"):
            if not 0 < (value := getattr(self, name)) < math.inf:
                raise UsageError(f"expected a number above 0 for {name}, received {value}")
        if self.max_duration_s > MAX_DURATION_S:
            raise UsageError(
                f"expected at most {MAX_DURATION_S // 60} for max_minutes, received {self.max_minutes:g}"
            )
        object.__setattr__(self, "allowed_origins", tuple(map(_as_browsers_send, self.allowed_origins)))

    @property
    def local_only(self) -> bool:
        """With no key, the only protection is that other machines cannot reach the service."""
        return self.api_key is None and not self.allow_no_key

    @property
    def max_bytes(self) -> int:
        return round(self.max_mb * 1e6)

    @property
    def max_duration_s(self) -> float:
        return self.max_minutes * 60


def _as_browsers_send(origin: str) -> str:
    if origin == "*":
        return origin
    if not (parts := _ORIGIN.fullmatch(origin.lower())):
        raise UsageError(f"expected an origin such as https://school.example, or *, received {origin!r}")
    scheme, host, port = parts.groups("")
    return f"{scheme}://{host}{'' if (scheme, port) in _DEFAULT_PORTS else port}"
