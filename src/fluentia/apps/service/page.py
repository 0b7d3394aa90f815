"""The practice page and its files, which need no key."""

import os
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import FileResponse, Response
from starlette.staticfiles import NotModifiedResponse, StaticFiles
from starlette.types import Scope

from fluentia.apps.service.settings import Settings

_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'self'"
)
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".png": "image/png",
    ".svg": "image/svg+xml",
}


class TypedFiles(StaticFiles):
    """Starlette asks `mimetypes`, and so Windows' registry, where a script is often text/plain."""

    def file_response(
        self,
        full_path: str | os.PathLike[str],
        stat_result: os.stat_result,
        scope: Scope,
        status_code: int = 200,
    ) -> Response:
        media_type = _MEDIA_TYPES.get(Path(full_path).suffix.lower(), "application/octet-stream")
        response = FileResponse(full_path, status_code, media_type=media_type, stat_result=stat_result)
        if self.is_not_modified(response.headers, Headers(scope=scope)):
            return NotModifiedResponse(response.headers)
        return response


class PageFiles(TypedFiles):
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
