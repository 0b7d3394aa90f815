"""Scoring one task, on any thread or machine."""

import json
import os
from dataclasses import replace

from fluentia.apps.batch.tasks import Outcome, Task, file_digest
from fluentia.errors import AudioError, FluentiaError, ModelError
from fluentia.scoring.assessment import Assessment
from fluentia.scoring.scorer import Scorer


class Worker:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer

    def score(self, task: Task) -> Outcome:
        """Every failure becomes an outcome, but for a ModelError: that would fail each file alike."""
        try:
            if os.path.exists(task.path) and not (os.path.isfile(task.path) or os.path.isdir(task.path)):
                raise AudioError("this is a pipe or a device, not a recording")  # reading might never end
            digest = file_digest(task.path)
            assessment = self.scorer.score(task.path, text=task.prompt)
            return Outcome(task, digest, _as_json(assessment))
        except ModelError:
            raise
        except FluentiaError as error:
            return self.failure(task, str(error))
        except Exception as error:
            return self.failure(task, f"unexpected failure: {error!r}")

    def failure(self, task: Task, reason: str) -> Outcome:
        return Outcome(task, None, _as_json(replace(self.scorer.blank(task.path), reason=reason)))


def _as_json(assessment: Assessment) -> str:
    return json.dumps(assessment.to_dict(), separators=(",", ":"), allow_nan=False)
