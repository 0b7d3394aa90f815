"""Atomic outputs, and the place of the cache."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]


def cache_dir() -> Path:
    """Where converted models and training features are kept."""
    if chosen := os.environ.get("FLUENTIA_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fluentia"


@contextmanager
def atomic_path(target: StrPath, *, replace_folder: bool = False) -> Iterator[Path]:
    """Yield a path at which to write a file or a new folder. It becomes `target` if the block succeeds."""
    final = Path(target)
    final.parent.mkdir(parents=True, exist_ok=True)
    draft = final.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield draft
        if replace_folder and final.is_dir():  # no system swaps a folder that has files in it
            old = final.rename(draft.with_suffix(".old"))
            draft.replace(final)
            shutil.rmtree(old)
        else:
            draft.replace(final)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def write_text(target: StrPath, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(target) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def shipped_folder() -> Path:
    """Where the models that come with Fluentia are: in the package, or at the top of a checkout."""
    package = Path(__file__).resolve().parent
    return package / "models" if (package / "models").is_dir() else package.parents[1] / "models"
