"""Run the front end over a corpus's views: a thread a core, each result cached as it is made."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save
from tqdm import tqdm

from fluentia.audio import Floats
from fluentia.cores import map_on_cores
from fluentia.errors import AudioError
from fluentia.files import atomic_path, cache_dir
from fluentia.scoring.backends import OnnxBackend
from fluentia.scoring.frontend import FrontEnd, FrontEndSettings, NoSpeech
from fluentia.speech.checkpoint import converted_folder
from fluentia.training.views import View, render, view_key


@dataclass(frozen=True)
class Example:
    """What the front end made of a view."""

    view: View
    summaries: Floats  # (stretches, width)
    stretch_features: list[dict[str, float]]
    features: dict[str, float]  # of the whole
    words: list[str]
    least_loss: float
    coarse_summaries: Floats  # as a fast front end would give them


@dataclass(frozen=True)
class Unusable:
    view: View
    reason: str


class Extractor:
    def __init__(
        self, settings: FrontEndSettings, *, cache: Path | None = None, seed: int = 0, progress: bool = False
    ) -> None:
        self._settings, self._seed, self._progress = settings, seed, progress
        identity = json.dumps([asdict(settings), converted_folder(settings.asr).name])
        self._folder = (cache or cache_dir() / "features") / hashlib.sha256(identity.encode()).hexdigest()[
            :12
        ]

    def extract(self, views: Sequence[View], paths: list[Path], *, label: str) -> list[Example | Unusable]:
        hashes = [_content_hash(path) for path in paths]
        keys = [view_key(view, hashes, self._seed) for view in views]
        missing = {key: view for key, view in zip(keys, views, strict=True) if not self._file(key).exists()}
        failures: dict[str, str] = {}
        if missing:
            front_end = FrontEnd(self._settings, OnnxBackend(threads=1), training=True)

            def make(key: str) -> None:
                try:
                    self._make(front_end, missing[key], key, paths)
                except AudioError as error:  # not cached: the file may be there next time
                    failures[key] = str(error)

            made, cached = map_on_cores(make, missing), len(views) - len(missing)
            for _ in tqdm(
                made,
                label,
                len(views),
                initial=cached,
                disable=None if self._progress else True,
                mininterval=1,
            ):
                pass
        return [
            Unusable(view, failures[key]) if key in failures else self._read(view, key)
            for view, key in zip(views, keys, strict=True)
        ]

    def _file(self, key: str) -> Path:
        return self._folder / key[:2] / f"{key}.safetensors"

    def _make(self, front_end: FrontEnd, view: View, key: str, paths: list[Path]) -> None:
        samples, least_loss = render(view, key, paths)
        analysis = front_end.analyse(samples)
        if isinstance(analysis, NoSpeech):
            content = save({}, {"reason": analysis.reason})
        else:
            details = {
                "stretch_features": [stretch.features for stretch in analysis.stretches],
                "features": analysis.features,
                "words": [word.text for word in analysis.timeline.words],
                "least_loss": float(least_loss),
            }
            tensors = {
                "summaries": np.array([stretch.summary for stretch in analysis.stretches], np.float16),
                "coarse_summaries": np.array(
                    [stretch.coarse_summary for stretch in analysis.stretches], np.float16
                ),
            }
            content = save(tensors, {"details": json.dumps(details)})
        with atomic_path(self._file(key)) as draft:
            draft.write_bytes(content)

    def _read(self, view: View, key: str) -> Example | Unusable:
        with safe_open(self._file(key), "np") as file:
            metadata = file.metadata()
            if "reason" in metadata:
                return Unusable(view, metadata["reason"])
            tensors = {name: file.get_tensor(name) for name in ("summaries", "coarse_summaries")}
            return Example(view, **tensors, **json.loads(metadata["details"]))


def _content_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return f"unreadable {path}"  # decoding it will say why
