"""How much the service takes on at once, and the threads that do it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http import HTTPStatus
from typing import TypeVar

from fluentia.apps.service.refusals import ClientLeft, Refusal

Result = TypeVar("Result")


class Places:
    """A fixed number of places, with no waiting for one. Only the event loop uses it, so it needs no lock."""

    def __init__(self, count: int, when_full: str) -> None:
        self._count, self._when_full = count, when_full
        self.taken = 0

    @contextmanager
    def take(self) -> Iterator[None]:
        if self.taken >= self._count:
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, self._when_full)
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1


class Workers:
    """First come, first served."""

    def __init__(self, count: int) -> None:
        self._pool = ThreadPoolExecutor(count, thread_name_prefix="scorer")

    async def run(self, work: Callable[[], Result]) -> Result:
        """Cancelling drops work that is still queued, but waits for work that has begun.

        A thread cannot be stopped, and the caller's place must stay taken while it holds a recording.
        """
        job = self._pool.submit(work)
        finished = asyncio.wrap_future(job)
        try:
            return await asyncio.shield(finished)
        except asyncio.CancelledError:
            job.cancel()
            await asyncio.gather(finished, return_exceptions=True)
            raise


async def unless_left(work: Awaitable[Result], leaving: Awaitable[object]) -> Result:
    """The result of `work`, which is cancelled if `leaving` ends first."""
    working, watching = asyncio.ensure_future(work), asyncio.ensure_future(leaving)
    try:
        await asyncio.wait((working, watching), return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientLeft
        return working.result()
    finally:
        working.cancel()
        watching.cancel()
        await asyncio.gather(working, watching, return_exceptions=True)
