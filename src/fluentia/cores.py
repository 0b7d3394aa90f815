"""Using the machine's cores."""

import os
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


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
