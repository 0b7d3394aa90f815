"""Replacing an output only if the journal proves that it is ours, unchanged."""

import hashlib
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from fluentia.apps.batch.journal import HOW_TO_GO_ON, Journal
from fluentia.apps.batch.tasks import file_digest
from fluentia.errors import OutputError, UsageError
from fluentia.files import atomic_path, is_stream


def refuse_foreign(output: Path, digests_written: Collection[str]) -> None:
    if is_stream(output) or not output.exists():
        return
    if file_digest(output) not in digests_written:
        fault = (
            "has changed since it was written"
            if digests_written
            else "exists, and this run's journal does not list it"
        )
        raise UsageError(f"{output} {fault}, so it is not overwritten. Move it, or give another name")


@contextmanager
def owned_path(output: Path, journal: Journal) -> Iterator[Path]:
    """Yield a path to write. It becomes `output`, and the journal's own, if the block succeeds."""
    try:
        with atomic_path(output) as draft:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            refuse_foreign(output, journal.digests_written(output))  # hours may have passed since the check
            journal.claim(output, digest)
    except OutputError as error:
        if error.__cause__ is None:  # it says where the results are
            raise
        raise OutputError(f"{error}. {HOW_TO_GO_ON}") from error
