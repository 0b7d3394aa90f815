"""Running the application under uvicorn: the socket, the start, and a clean stop."""

import logging
import os
import signal
import socket
from types import FrameType

import uvicorn
from fastapi import FastAPI

from fluentia.apps.service.access import is_loopback
from fluentia.apps.service.settings import Settings
from fluentia.errors import FluentiaError, UsageError

logger = logging.getLogger(__name__)

_FLUSH_S = 10  # for clients to read their last answers
_KEEP_ALIVE_S = 75  # longer than clients and proxies keep an idle connection, so that they close it first


def listen(host: str, port: int, settings: Settings) -> socket.socket:
    """Quick, so that a wrong address shows before the model loads. Early clients wait for it."""
    if not 0 <= port < 2**16:
        raise UsageError(f"expected a port of 0 to 65535, received {port}")
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UsageError(f"expected an address such as 127.0.0.1 or 0.0.0.0, received {host!r}") from None
    family, *_, address = min(found, key=lambda entry: entry[0])  # IPv4, if the name has both
    if settings.local_only and not is_loopback(str(address[0])):
        raise UsageError(
            f"other machines can reach {host}, so the service needs an API key. Set FLUENTIA_API_KEY or "
            "--api-key; or give --allow-no-key if something else guards it"
        )
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise FluentiaError(
            f"cannot listen on {host}, port {port}: {os.strerror(error.errno or 0).lower()}. "
            "Choose another with --port or --host"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio sets it only on its own sockets
    return listener


class Server(uvicorn.Server):
    """`run` returns after SIGTERM or Ctrl-C, once what was running has its answer."""

    def __init__(self, app: FastAPI) -> None:
        logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # its warnings quote the upload
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            ws_per_message_deflate=False,  # PCM hardly shrinks
            ws_ping_timeout=None,  # a client that only sends answers no ping; the idle limit finds dead ones
            timeout_keep_alive=_KEEP_ALIVE_S,
            timeout_graceful_shutdown=_FLUSH_S,
        )
        super().__init__(config)
        self._service = app.state.service

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():
            host, port = listener.getsockname()[:2]
            name = f"[{host}]" if listener.family == socket.AF_INET6 else host
            logger.info("Ready at http://%s:%d/ (the API is at /docs). Ctrl-C stops it.", name, port)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        logger.info("Finishing what is running. Ctrl-C stops at once.")
        await self._service.drain()  # first, because uvicorn cuts every WebSocket
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's own raises the signal again at the end, so a clean stop would look like a failure."""
        self.should_exit = True
        signal.signal(signal.SIGINT, signal.SIG_DFL)
