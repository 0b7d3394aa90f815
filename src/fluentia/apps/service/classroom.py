"""The class page's routes. The browser keeps the class, so the service stores nothing.

Only the page itself is public: the others may change with it.
"""

from collections.abc import Callable
from contextlib import aclosing
from functools import partial
from http import HTTPStatus

import msgspec
from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, RedirectResponse
from starlette.staticfiles import StaticFiles

from fluentia.apps.service.access import check_key
from fluentia.apps.service.capacity import now, unless_left
from fluentia.apps.service.class_results import MOST_RECORDINGS, ClassResults, ClassWork, read_manifest
from fluentia.apps.service.connections import working
from fluentia.apps.service.metrics import CLIENT_LEFT
from fluentia.apps.service.refusals import ClientLeft, Refusal, as_refusal, dropping_audio
from fluentia.apps.service.service import Service
from fluentia.data.recording import AUDIO_EXTENSIONS

_MOST_RESULT_BYTES = 50_000_000
_MOST_MANIFEST_BYTES = 2_000_000
_DOWNLOADS = {
    "csv": (ClassResults.csv, "text/csv"),
    "xlsx": (ClassResults.xlsx, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "html": (ClassResults.document, "text/html"),
}


def add_class_routes(app: FastAPI, service: Service, files: StaticFiles) -> None:
    scorer, settings = service.scorer, service.settings

    @app.api_route("/class", methods=["GET", "HEAD"], include_in_schema=False)
    async def page(request: Request) -> Response:
        return await files.get_response("class.html", request.scope)

    @app.get("/class/", include_in_schema=False)
    async def with_slash() -> Response:
        return RedirectResponse("../class")  # Starlette's own would lose a proxy's prefix

    @app.get("/class/settings", include_in_schema=False)
    async def page_settings() -> Response:
        return JSONResponse(
            {
                "extensions": sorted(AUDIO_EXTENSIONS),
                "fast": scorer.fast,
                "max_mb": settings.max_mb,
                "most_recordings": MOST_RECORDINGS,
                "needs_key": settings.api_key is not None,
            }
        )

    @app.post("/class/manifest", include_in_schema=False)
    async def manifest(request: Request) -> Response:
        def work(body: bytes) -> Response:
            return JSONResponse(read_manifest(body, "the list"))  # its name would go into a proxy's log

        return await _answer(service, request, work, _MOST_MANIFEST_BYTES)

    def results(body: bytes) -> ClassResults:
        try:
            return ClassResults(msgspec.json.decode(body, type=ClassWork), scorer)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, f"cannot read the class: {error}") from None

    @app.post("/class/report", include_in_schema=False)
    async def report(request: Request) -> Response:
        return await _answer(
            service, request, lambda body: JSONResponse(results(body).view()), _MOST_RESULT_BYTES
        )

    @app.post("/class/download/{kind}", include_in_schema=False)
    async def download(request: Request, kind: str) -> Response:
        def work(body: bytes) -> Response:
            write, media_type = _DOWNLOADS[kind]
            headers = {"Content-Disposition": f"attachment; filename=class.{kind}"}
            return Response(write(results(body)), media_type=media_type, headers=headers)

        if kind not in _DOWNLOADS:
            return Refusal(HTTPStatus.NOT_FOUND, f"expected one of {', '.join(_DOWNLOADS)}").response()
        return await _answer(service, request, work, _MOST_RESULT_BYTES)


async def _answer(
    service: Service, request: Request, work: Callable[[bytes], Response], most: int
) -> Response:
    """With the key, the place and the worker that an upload needs."""
    try:
        with dropping_audio():
            check_key(service.settings, request.headers)
            service.check_open()
            with service.uploads.take(), working(request.scope):
                body = await _body(service, request, min(most, service.settings.max_bytes))
                response = await unless_left(service.workers.run(partial(work, body)), request.receive())
    except (ClientLeft, ClientDisconnect):
        response = Response(status_code=CLIENT_LEFT)
    except Exception as error:
        response = as_refusal(error).response()
    response.headers.update({"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"})
    return response


async def _body(service: Service, request: Request, most_bytes: int) -> bytes:
    began, body, stated = now(), bytearray(), int(request.headers.get("content-length", 0))
    async with aclosing(request.stream()) as chunks:
        while max(len(body), stated) <= most_bytes:
            async with service.deadlines.next_data(began):
                chunk = await anext(chunks)
            if not chunk:
                return bytes(body)
            body += chunk
    raise Refusal(
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
        f"this is past the service's limit of {most_bytes / 1e6:g} MB. Use fluentia batch for it",
    )
