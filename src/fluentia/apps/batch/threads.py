"""Scoring on this machine's cores or GPU, with one loaded model."""

from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice

from fluentia.apps.batch.tasks import Outcome, Task
from fluentia.apps.batch.worker import Worker


def score_on_threads(
    worker: Worker, tasks: Iterable[Task], jobs: int | None
) -> Generator[Outcome, None, None]:
    """Outcomes as they finish, so that a long recording keeps no other from being saved."""
    threads = jobs or worker.scorer.concurrency
    waiting = iter(tasks)
    in_flight: set[Future[Outcome]] = set()
    pool = ThreadPoolExecutor(threads)
    try:
        while True:
            in_flight |= {
                pool.submit(worker.score, task) for task in islice(waiting, 2 * threads - len(in_flight))
            }
            if not in_flight:
                return
            finished, in_flight = wait(in_flight, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in finished)
    finally:
        pool.shutdown(cancel_futures=True)
