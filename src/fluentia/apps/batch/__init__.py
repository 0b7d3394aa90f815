"""Scoring a whole corpus, in a run that can be stopped and taken up again."""

from fluentia.apps.batch.run import BatchResult, score_batch
from fluentia.errors import OutputError

__all__ = ["BatchResult", "OutputError", "score_batch"]
