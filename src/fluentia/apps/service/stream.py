"""`/v1/stream`: PCM in as it is spoken; progress, and then the whole recording's result, out."""

import asyncio
import json
from contextlib import suppress
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from typing import Any

from starlette import status
from starlette.websockets import WebSocket, WebSocketDisconnect

from fluentia.apps.service.access import check_key
from fluentia.apps.service.capacity import now, unless_left
from fluentia.apps.service.connections import working
from fluentia.apps.service.messages import PcmBuffer, Start, check_end, parse_start
from fluentia.apps.service.metrics import CLIENT_LEFT
from fluentia.apps.service.refusals import ClientLeft, Refusal, as_refusal, dropping_audio
from fluentia.apps.service.running import RunningScore
from fluentia.apps.service.selection import read_selection
from fluentia.apps.service.service import Service
from fluentia.core.memo import KeepingMemo
from fluentia.errors import UsageError
from fluentia.scoring.selection import Selection

_UPDATE_S = 1  # of new audio
_LONGEST_UPDATE_S = 10  # a backlog is worked off in steps, so that other clients get their turn
_FIRST_REHEARSAL_S = 15  # a shorter answer is soon scored from nothing
_REHEARSAL_SHARE = 1 / 60  # of the audio is new to each, at least, since each goes over all of it
_CUT_SHORT = "cut short: the service shut down during the stream, so only the part that arrived was scored"
_CLOSE_CODES = {
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: status.WS_1009_MESSAGE_TOO_BIG,
    HTTPStatus.INTERNAL_SERVER_ERROR: status.WS_1011_INTERNAL_ERROR,
    HTTPStatus.SERVICE_UNAVAILABLE: status.WS_1013_TRY_AGAIN_LATER,
}


class Stream:
    def __init__(self, service: Service, socket: WebSocket) -> None:
        self._service, self._socket = service, socket
        self._began = now()
        self._arrived, self._updated = asyncio.Event(), asyncio.Event()
        self._ended = self._updating = False
        self._memo = KeepingMemo()

    async def answer(self) -> None:
        code, close_code = int(HTTPStatus.OK), status.WS_1000_NORMAL_CLOSURE
        try:
            await self._socket.accept()
            start = parse_start(await self._receive())
            check_key(self._service.settings, self._socket.headers, start.api_key)
            self._service.check_open()
            # After the key: strangers hold no places.
            with self._service.streams.take(), working(self._socket.scope), dropping_audio():
                await self._converse(start)
        except (ClientLeft, WebSocketDisconnect):
            code = CLIENT_LEFT
        except Exception as error:
            refusal = as_refusal(error)
            code = int(refusal.code)
            close_code = _CLOSE_CODES.get(refusal.code, status.WS_1008_POLICY_VIOLATION)
            with suppress(ClientLeft):
                await self._send({"type": "error", **refusal.to_dict()})
        self._service.metrics.requests.labels("stream", code).inc()
        if code != CLIENT_LEFT:
            with suppress(WebSocketDisconnect):
                await self._socket.close(close_code)

    async def _converse(self, start: Start) -> None:
        selection = self._selection(start)
        self._service.admit_language(start.language)
        await asyncio.to_thread(self._service.prepare, start.text, start.language)
        await self._send({"type": "ready"})
        audio = PcmBuffer(start.sample_rate, self._service.settings)
        try:
            async with asyncio.TaskGroup() as tasks:
                reporting = tasks.create_task(self._report_progress(audio, start))
                rehearsing = tasks.create_task(self._rehearse(audio, start, selection))
                warnings = await self._listen(audio)
                self._ended = True
                rehearsing.cancel()
                if not self._updating:
                    reporting.cancel()
                assessing = self._service.assess(
                    "stream",
                    audio.take_wav(),
                    selection,
                    text=start.text,
                    language=start.language,
                    memo=self._memo.next_pass(is_last=True),
                )
                assessment = await unless_left(assessing, self._leaving())
                await asyncio.wait([reporting])  # so that no update follows the result
                result = replace(assessment, warnings=assessment.warnings + warnings)
                await self._send({"type": "final", "result": result.to_dict()})
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    def _selection(self, start: Start) -> Selection:
        """The service's own channel is for files, so a stream passes over it."""
        scorer = self._service.scorer
        only = {} if scorer.selection.channel is None else {"channel": 1}  # which the result's settings state
        selection = read_selection(scorer, only | start.selection_fields)
        if selection.channel not in (None, 1):
            raise UsageError(f"there is no channel {selection.channel}: a stream has one channel")
        return selection

    async def _listen(self, audio: PcmBuffer) -> tuple[str, ...]:
        """Gather audio up to the end message. Returns warnings for the result."""
        try:
            while isinstance(message := await self._receive(), bytes):
                audio.add(message)
                self._arrived.set()
                await asyncio.sleep(0)  # in a burst, `receive` never waits, so no update could start
        except Refusal as refusal:
            if refusal.code == HTTPStatus.SERVICE_UNAVAILABLE:  # what was said cannot be sent again
                return (_CUT_SHORT,)
            raise
        check_end(message)
        return ()

    async def _report_progress(self, audio: PcmBuffer, start: Start) -> None:
        """One update at a time: a busy service sends fewer, and builds no backlog of them."""
        running = RunningScore(self._service.scorer, start.sample_rate, start.language)
        while not self._ended:
            if audio.unread_s < _UPDATE_S:
                await self._arrived.wait()
                self._arrived.clear()
                continue
            async with self._service.update_turns:
                self._updating = True
                update = partial(running.advance, audio.read(_LONGEST_UPDATE_S))
                progress = await self._service.workers.run(update)
            await self._send({"type": "progress", **progress})
            self._updating = False
            self._updated.set()

    async def _rehearse(self, audio: PcmBuffer, start: Start, selection: Selection) -> None:
        """While the service is idle, score all that has come, so that the result need only hear the rest."""
        service, due_s = self._service, float(_FIRST_REHEARSAL_S)
        while True:
            await self._updated.wait()
            self._updated.clear()
            if audio.duration_s >= due_s and audio.unread_s < _UPDATE_S and service.workers.idle:
                due_s, memo = audio.duration_s * (1 + _REHEARSAL_SHARE), self._memo.next_pass()
                await service.workers.run(
                    partial(service.rehearse, audio.as_wav(), selection, start.text, start.language, memo)
                )
                self._memo = memo

    async def _receive(self) -> str | bytes:
        async with self._service.deadlines.next_data(self._began):
            event = await self._socket.receive()
        if event["type"] == "websocket.disconnect":
            raise ClientLeft
        message: str | bytes = event["text"] if event.get("text") is not None else event["bytes"]
        return message

    async def _leaving(self) -> None:
        while (await self._socket.receive())["type"] != "websocket.disconnect":
            pass  # a recorder's last buffer can come after the end

    async def _send(self, message: dict[str, Any]) -> None:
        try:
            async with asyncio.timeout(self._service.settings.idle_s):  # blocks if the client does not read
                await self._socket.send_text(json.dumps(message))
        except (TimeoutError, WebSocketDisconnect):
            raise ClientLeft from None
