"""How long the service waits for a client, which holds a place meanwhile."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus

from fluentia.apps.service.refusals import Refusal, shutting_down
from fluentia.apps.service.settings import Settings


class Deadlines:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._closes_at = math.inf
        self._waits: set[asyncio.Timeout] = set()

    @property
    def closing(self) -> bool:
        return self._closes_at < math.inf

    def begin_closing(self) -> None:
        """Give clients that are still sending the grace period, and no more."""
        self._closes_at = now() + self._settings.grace_s
        for wait in self._waits:
            if not wait.expired():
                wait.reschedule(min(wait.when() or math.inf, self._closes_at))

    @asynccontextmanager
    async def next_data(self, began: float) -> AsyncIterator[None]:
        """Limit one wait for more of an upload or stream that began at that time."""
        idle_s = self._settings.idle_s
        longest_s = self._settings.max_duration_s + idle_s  # else a byte a minute would keep a place for ever
        wait = asyncio.timeout_at(min(now() + idle_s, began + longest_s, self._closes_at))
        try:
            async with wait:
                self._waits.add(wait)
                yield
        except TimeoutError:
            if wait.when() == self._closes_at:
                raise shutting_down() from None
            if wait.when() == began + longest_s:
                reason = f"the recording took over {longest_s:g} s to arrive"
            else:
                reason = f"nothing arrived for {idle_s:g} s"
            raise Refusal(HTTPStatus.REQUEST_TIMEOUT, reason) from None
        finally:
            self._waits.discard(wait)


def now() -> float:
    return asyncio.get_running_loop().time()
