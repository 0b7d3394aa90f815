"""The practice page and its files, which need no key."""

from pathlib import Path

from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from fluentia.apps.service.settings import Settings

_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'self'"
)


class PageFiles(StaticFiles):
    def __init__(self, settings: Settings) -> None:
        super().__init__(directory=Path(__file__).parent / "static")
        self._headers = {
            # Allowed sites join the last directive, and so may put the page in a frame.
            "Content-Security-Policy": " ".join([_POLICY, *settings.allowed_origins]),
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-cache",  # the names carry no version, so a browser must ask after an upgrade
        }

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(self._headers)
        return response
