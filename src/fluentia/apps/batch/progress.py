"""Showing how far a run is, and each failure as it happens."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from fluentia.apps.batch.tasks import Outcome
from fluentia.reports.terminal import printable


@contextmanager
def progress_bar(*, total: int, done: int, shown: bool) -> Iterator[Callable[[Outcome], None]]:
    with tqdm(
        desc="Scoring",
        total=total,
        initial=done,
        unit="file",
        disable=None if shown else True,  # None draws it on a terminal only
        mininterval=0.5,
        smoothing=0,  # the mean rate so far: lengths vary too much for the recent one
    ) as bar:

        def advance(outcome: Outcome) -> None:
            if shown and outcome.digest is None:
                reason = json.loads(outcome.assessment)["reason"]
                bar.write(printable(f"fluentia: {outcome.task.path}: {reason}"), file=sys.stderr)
            bar.update()

        yield advance
