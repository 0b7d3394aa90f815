"""What there is to score, and whether an earlier result still holds."""

import hashlib
import json
import os
from dataclasses import asdict, fields
from typing import NamedTuple

from fluentia.files import StrPath
from fluentia.scoring.model import Model
from fluentia.scoring.scorer import Scorer
from fluentia.training.recording import Corpus
from fluentia.version import __version__


class Task(NamedTuple):
    key: str  # stands for the file's place in the corpus, its prompt, the language and the models
    path: str
    prompt: str | None
    stamp: str  # the file's size and times, taken before it is read


class Outcome(NamedTuple):
    task: Task
    digest: str | None  # of the file that was scored; None after an error, which is never reused
    assessment: str  # the JSON that `fluentia score --json` prints


def list_tasks(corpus: Corpus, scorer: Scorer) -> list[Task]:
    """One task a recording, in the corpus's order."""
    judging = scorer.model.fast if scorer.fast and scorer.model.fast else scorer.model
    intents = scorer.intents and scorer.intents.fingerprint
    settings = [__version__, model_fingerprint(judging), scorer.language, scorer.fast, intents]
    folder = corpus.source if corpus.source.is_dir() else corpus.source.parent
    prefix = os.path.join(folder.absolute(), "")  # left out of the key, so that a corpus can move
    tasks = []
    for recording in corpus.recordings:
        path, prompt = str(recording.path), None if scorer.fast else recording.text
        identity = json.dumps([path.removeprefix(prefix), prompt, *settings])
        key = hashlib.sha256(identity.encode()).hexdigest()[:32]
        tasks.append(Task(key, path, prompt, _stamp(path)))
    return tasks


def model_fingerprint(model: Model) -> str:
    """Of the settings and weights as they were loaded: the files may be replaced during a run."""
    settings = {
        part.name: getattr(model, part.name)
        for part in fields(model)
        if part.name not in ("head", "fast", "familiar")
    }
    digest = hashlib.sha256(json.dumps(settings, default=asdict, sort_keys=True).encode())
    arrays = vars(model.head) | (vars(model.familiar) if model.familiar else {})
    for name, weights in sorted(arrays.items()):
        digest.update(name.encode() + weights.tobytes())
    return digest.hexdigest()


def file_digest(path: StrPath) -> str | None:
    """None for what cannot be read, and for a pipe or a device, which might never end."""
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _stamp(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ""
    # Copying tools set the time of modification back, but cannot set the time of change.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
