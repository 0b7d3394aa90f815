"""From recordings to the examples that a head is fitted on. Each view's analysis is cached as it is made."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from tqdm import tqdm

from fluentia.acoustic.whisper.backends import OnnxBackend
from fluentia.acoustic.whisper.checkpoint import converted_folder
from fluentia.audio import Floats
from fluentia.core.files import atomic_path, cache_dir
from fluentia.core.threads import map_on_cores
from fluentia.core.wording import counted, listing
from fluentia.data.recording import Recording
from fluentia.errors import AudioError, DataError, ModelError
from fluentia.features.measures import without_words
from fluentia.scoring.extractors import FrontEndSettings, Task
from fluentia.scoring.extractors.definition import Speaker
from fluentia.scoring.front_end import Analysis, FrontEnd, NoSpeech
from fluentia.training.augmentation.views import View, plan_views, render, view_key

FEWEST_RECORDINGS = 20
FEWEST_SPEAKERS = 3


@dataclass(frozen=True)
class Example:
    """What the front end made of a view."""

    view: View
    summaries: Floats  # (segments, width)
    segment_features: list[dict[str, float]]
    features: dict[str, float]  # of the whole
    words: list[str]
    least_loss: float
    coarse_summaries: Floats  # as a fast front end would give them


@dataclass(frozen=True)
class Unusable:
    view: View
    reason: str


class ExampleCache:
    """Runs the front end on the views that it has not seen, with a thread a core."""

    def __init__(
        self,
        settings: FrontEndSettings,
        *,
        folder: Path | None = None,
        speaker: Speaker = "main",
        seed: int = 0,
        progress: bool = False,
    ) -> None:
        self._settings = replace(
            settings,
            extractors={**settings.extractors, **settings.swapped(summary="coarse_summary").extractors},
        )
        self._speaker, self._seed, self._progress = speaker, seed, progress
        identity = json.dumps([asdict(self._settings), converted_folder(settings.asr).name, speaker])
        name = hashlib.sha256(identity.encode()).hexdigest()[:12]
        self._folder = (folder or cache_dir() / "features") / name
        self._reads_prompt = any(one.reads_prompt for one in settings.listed())

    def examples(
        self, views: Sequence[View], recordings: Sequence[Recording], *, label: str
    ) -> list[Example | Unusable]:
        paths = [recording.path for recording in recordings]
        hashes = list(map(_content_hash, paths))
        jobs = [(view, view_key(view, hashes, self._seed), self._task(view, recordings)) for view in views]
        missing = {self._file(key, task): (view, key, task) for view, key, task in jobs}
        missing = {file: job for file, job in missing.items() if not file.exists()}
        failures: dict[str, str] = {}
        if missing:
            front_end = FrontEnd(self._settings, OnnxBackend(threads=1))

            def make(file: Path) -> None:
                view, key, task = missing[file]
                try:
                    samples, least_loss = render(view, key, paths)
                except AudioError as error:  # not cached: the file may be there next time
                    failures[key] = str(error)
                    return
                with atomic_path(file) as draft:
                    draft.write_bytes(self._serialised(front_end.analyse(samples, task), least_loss))

            made, cached = map_on_cores(make, missing), len(views) - len(missing)
            hidden = None if self._progress else True  # None draws the bar on a terminal only
            for _ in tqdm(made, label, len(views), initial=cached, disable=hidden, mininterval=1):
                pass
        return [
            Unusable(view, failures[key]) if key in failures else _read(view, self._file(key, task))
            for view, key, task in jobs
        ]

    def _task(self, view: View, recordings: Sequence[Recording]) -> Task:
        """With no prompt unless an extractor reads it, so that editing one costs no new analysis."""
        prompts = [recordings[source].text or "" for source in view.sources]
        return Task(
            self._settings.language,
            " ".join(prompts) if self._reads_prompt and all(prompts) else None,
            self._speaker,
        )

    def _file(self, key: str, task: Task) -> Path:
        prompt = f"-{hashlib.sha256(ascii(task.prompt).encode()).hexdigest()[:12]}" if task.prompt else ""
        return self._folder / key[:2] / f"{key}{prompt}.safetensors"

    def _serialised(self, analyses: list[Analysis] | NoSpeech, least_loss: float) -> bytes:
        if isinstance(analyses, NoSpeech):
            return save({}, {"reason": analyses.reason})
        analysis = analyses[0]
        details = {
            "segment_features": [segment.features for segment in analysis.segments],
            "features": analysis.features,
            "words": [word.text for word in analysis.timeline.words],
            "least_loss": float(least_loss),
        }
        tensors = {
            stored: np.array([segment.summaries[name] for segment in analysis.segments], np.float16)
            for stored, name in (
                ("summaries", self._settings.summary),
                ("coarse_summaries", "coarse_summary"),
            )
        }
        return save(tensors, {"details": json.dumps(details)})


def _read(view: View, path: Path) -> Example | Unusable:
    try:
        with safe_open(path, "np") as file:
            metadata = file.metadata()
            if "reason" in metadata:
                return Unusable(view, metadata["reason"])
            tensors = {name: file.get_tensor(name) for name in ("summaries", "coarse_summaries")}
            return Example(view, **tensors, **json.loads(metadata["details"]))
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"cached features are damaged. Delete {path}, and run this again") from error


def _content_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return f"unreadable {path}"  # decoding it will say why


@dataclass(frozen=True)
class Dataset:
    """`examples[i]` is the clean `recordings[i]`; the altered views follow."""

    recordings: list[Recording]
    examples: list[Example]
    excluded: dict[str, str]  # id → reason

    @property
    def clean(self) -> list[Example]:
        return self.examples[: len(self.recordings)]

    def followed_by(self, other: "Dataset") -> "Dataset":
        count, shift = len(other.recordings), len(self.recordings)
        moved = [
            replace(one, view=replace(one.view, sources=tuple(source + shift for source in one.view.sources)))
            for one in other.examples
        ]
        examples = self.clean + moved[:count] + self.examples[shift:] + moved[count:]
        return Dataset(self.recordings + other.recordings, examples, self.excluded | other.excluded)

    def without_words(self) -> "Dataset":
        """As a fast front end gives them. Both summaries were made at once, so nothing is analysed again."""
        examples = [
            replace(
                one,
                summaries=one.coarse_summaries,
                segment_features=list(map(without_words, one.segment_features)),
                features=without_words(one.features),
                words=[],
            )
            for one in self.examples
        ]
        return replace(self, examples=examples)


def speaker_of(recording: Recording) -> str:
    return recording.speaker or f"the speaker of {recording.id}"


def check_enough(recordings: list[Recording], excluded: dict[str, str]) -> None:
    speakers = {speaker_of(recording) for recording in recordings}
    if len(recordings) < FEWEST_RECORDINGS or len(speakers) < FEWEST_SPEAKERS:
        left_out = listing([f"{name} ({reason})" for name, reason in excluded.items()], limit=5)
        raise DataError(
            f"training needs at least {FEWEST_RECORDINGS} rated recordings by {FEWEST_SPEAKERS} speakers, "
            f"and there are {counted(len(recordings), 'recording')} by {counted(len(speakers), 'speaker')}."
            + (f" Left out: {left_out}." if excluded else "")
        )


def make_dataset(
    recordings: list[Recording], cache: ExampleCache, *, copies: int, seed: int, rated: bool = True
) -> Dataset:
    if rated:
        check_enough(recordings, {})
    views = [View("clean", (index,)) for index in range(len(recordings))]
    results = cache.examples(
        views,
        recordings,
        label="Recordings" if rated else "Unrated recordings",
    )
    kept, clean, excluded = [], list[Example](), {}
    for recording, result in zip(recordings, results, strict=True):
        if isinstance(result, Unusable):
            excluded[recording.id] = result.reason
        else:
            kept.append(recording)
            clean.append(replace(result, view=View("clean", (len(clean),))))
    if rated:
        check_enough(kept, excluded)
    durations_s = [example.features["duration_s"] for example in clean]
    views = plan_views([speaker_of(recording) for recording in kept], durations_s, copies=copies, seed=seed)
    altered = cache.examples(views, kept, label="Altered copies")
    return Dataset(kept, clean + [example for example in altered if isinstance(example, Example)], excluded)
