"""What an extractor is, what it may be given, and how it can stop or redirect the work."""

import inspect
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from fluentia.acoustic.activity.segments import Segment
from fluentia.errors import UsageError
from fluentia.scoring.heads import Transform

Speaker = Literal["main", "all"] | int  # or a voice's number, from 1
Function = TypeVar("Function", bound=Callable[..., Any])
# Once for each scorer and language, for each recording, or for each of its segments.
Scope = Literal["scorer", "recording", "segment"]


@dataclass(frozen=True)
class Task:
    """What the learner was asked to do, and what the user wants scored."""

    language: str
    prompt: str | None = None
    speaker: Speaker = "main"
    from_s: float | None = None
    to_s: float | None = None
    turns: tuple[tuple[float, float], ...] = ()  # when the learner speaks, if a person has marked that


@dataclass(frozen=True)
class Extractor:
    """`run`'s parameters name what it needs: what other extractors give, or what the front end does.

    The front end gives `backend`, `settings`, `language`, `domain` and `phone_folder` to all; `samples`,
    `task`, the `voice` to score and a stream's `memo` for a recording; and for a segment, the `segment` and
    Whisper's first `decoding` of it. A recording's extractor that names a segment's gets a list.
    """

    name: str
    version: int
    run: Callable[..., Any]
    scope: Scope
    gives: str
    features: Mapping[str, Transform]  # that it adds to the network's inputs, each with its transform
    is_summary: bool  # it gives the network's acoustic input
    reads_prompt: bool

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.run).parameters)


EXTRACTORS: dict[tuple[str, int], Extractor] = {}
RESOURCES: dict[str, Extractor] = {}


def extractor(
    name: str,
    version: int,
    *,
    scope: Scope = "recording",
    gives: str | None = None,
    features: Mapping[str, Transform] | None = None,
    is_summary: bool = False,
    reads_prompt: bool = False,
) -> Callable[[Function], Function]:
    """List a function as an extractor. Others ask for its result by `gives`, which is its name by default."""

    def listed(run: Function) -> Function:
        EXTRACTORS[name, version] = Extractor(
            name, version, run, scope, gives or name, features or {}, is_summary, reads_prompt
        )
        return run

    return listed


def resource(load: Function) -> Function:
    """List a function that loads a model, which extractors then ask for by the function's name."""
    name = load.__name__
    RESOURCES[name] = Extractor(name, 0, load, "scorer", name, {}, is_summary=False, reads_prompt=False)
    return load


@dataclass(frozen=True)
class FrontEndSettings:
    asr: str  # a Whisper model's hub name, or a folder
    language: str
    layers: tuple[int, ...]  # the encoder layers in the acoustic summary, from 1
    extractors: Mapping[str, int] = field(hash=False)  # name → version

    def listed(self) -> list[Extractor]:
        if unknown := [
            f"{name} {at}" for name, at in self.extractors.items() if (name, at) not in EXTRACTORS
        ]:
            raise UsageError(f"this Fluentia has no extractor {', '.join(unknown)}")
        return [EXTRACTORS[key] for key in self.extractors.items()]

    def swapped(self, **successors: str) -> "FrontEndSettings":
        """With each named extractor replaced by another, at its newest version that is no later."""
        versions = {}
        for name, version in self.extractors.items():
            if new := successors.get(name):
                name, version = new, max(at for other, at in EXTRACTORS if other == new and at <= version)
            versions[name] = version
        return replace(self, extractors=versions)

    def without(self, names: Container[str]) -> "FrontEndSettings":
        return replace(
            self, extractors={name: at for name, at in self.extractors.items() if name not in names}
        )

    @property
    def summary(self) -> str:
        return next(one.gives for one in self.listed() if one.is_summary)

    @property
    def transforms(self) -> dict[str, Transform]:
        """The features that a network may take, in order."""
        return {name: transform for one in self.listed() for name, transform in one.features.items()}


class NoSpeechError(Exception):
    """Raised by an extractor: the recording is unscorable, for this reason."""


class NoAttemptError(NoSpeechError):
    """There is speech, but no word of it could be written. The flag says why."""

    def __init__(self, reason: str, flag: str) -> None:
        super().__init__(reason)
        self.flag = flag


class Resegment(Exception):
    """Raised by a segment's extractor: start again on these parts of it."""

    def __init__(self, parts: Sequence[Segment]) -> None:
        self.parts = parts
