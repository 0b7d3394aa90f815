"""Work on several threads: one a core, or gathered into batches for a GPU."""

import os
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


_GATHERING_S = 0.005  # a batch leaves once no call has come for this long


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For the whole process. Between scoring's small products, numpy's threads spin, and take a core."""
    import numpy  # noqa: F401 (its library must be loaded to be found)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, user_api="blas"):
        yield


def map_on_cores(
    work: Callable[[Item], Result], items: Collection[Item], *, threads: int | None = None
) -> Iterator[Result]:
    """Results in order, from a thread a core: ONNX Runtime, numpy and FFmpeg all release the interpreter."""
    if threads == 1 or len(items) == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads or usable_cores())
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the whole queue


class Batcher(Generic[Item, Result]):
    """`run` takes items and gives their results in order. One of the callers runs it for the others.

    When it raises `too_big`, the batch is halved, and `size` stays down for later ones.
    """

    def __init__(
        self,
        run: Callable[[list[Item]], Sequence[Result]],
        *,
        size: int,
        too_big: type[Exception],
        length: Callable[[Item], int] = lambda _: 0,
    ) -> None:
        self.size = size
        self._run, self._too_big, self._length = run, too_big, length
        self._waiting: list[tuple[Item, Future[Result]]] = []
        self._changed = threading.Condition()
        self._running = False

    def __call__(self, item: Item) -> Result:
        future: Future[Result] = Future()
        with self._changed:
            self._waiting.append((item, future))
            self._changed.wait_for(lambda: future.done() or not self._running)
            if future.done():
                return future.result()
            self._running = True
            gathered = 0
            while gathered < len(self._waiting) < self.size:
                gathered = len(self._waiting)
                self._changed.wait(_GATHERING_S)
            calls, self._waiting = self._waiting, []
        try:
            self._answer(sorted(calls, key=lambda call: self._length(call[0])))  # like lengths pad least
        finally:
            with self._changed:
                for _, unanswered in calls:
                    unanswered.cancel()  # only after Ctrl-C are there any
                self._running = False
                self._changed.notify_all()
        return future.result()

    def _answer(self, calls: list[tuple[Item, "Future[Result]"]]) -> None:
        while calls:
            batch = calls[: self.size]
            try:
                results = self._run([item for item, _ in batch])
            except Exception as error:
                if isinstance(error, self._too_big) and len(batch) > 1:
                    self.size = len(batch) // 2
                    continue
                for _, future in batch:
                    future.set_exception(error)
            else:
                for (_, future), result in zip(batch, results, strict=True):
                    future.set_result(result)
            calls = calls[len(batch) :]
