"""`POST /v1/score`: one recording in, the JSON of `fluentia score --json` out."""

import asyncio
import json
from dataclasses import replace

from starlette.requests import Request
from starlette.responses import Response

from fluentia.apps.service.access import check_key
from fluentia.apps.service.capacity import unless_left
from fluentia.apps.service.connections import working
from fluentia.apps.service.form import check_headers, read_upload
from fluentia.apps.service.metrics import CLIENT_LEFT
from fluentia.apps.service.refusals import ClientLeft, as_refusal, dropping_audio
from fluentia.apps.service.service import Service
from fluentia.audio.decode import check_file


async def answer_upload(service: Service, request: Request) -> Response:
    try:
        with dropping_audio():
            response = await _score(service, request)
    except ClientLeft:
        response = Response(status_code=CLIENT_LEFT)
    except Exception as error:
        response = as_refusal(error).response()
    service.metrics.requests.labels("score", int(response.status_code)).inc()
    response.headers["Cache-Control"] = "no-store"
    return response


async def _score(service: Service, request: Request) -> Response:
    settings = service.settings
    check_key(settings, request.headers)
    check_headers(request, settings)
    service.check_open()
    # Before the body is read, so that the places bound the memory.
    with service.uploads.take(), working(request.scope):
        upload = await read_upload(request, settings, service.deadlines)
        service.admit_language(upload.language)
        # Not on the workers: junk and hours of audio are refused at once, however long the queue is.
        await asyncio.to_thread(check_file, upload.content, max_duration_s=settings.max_duration_s)
        assessing = service.assess("score", upload.content, text=upload.text, language=upload.language)
        disconnect = request.receive()  # nothing else comes after the body
        assessment = await unless_left(assessing, disconnect)
    result = replace(assessment, file=upload.name).to_dict()
    return Response(json.dumps(result), media_type="application/json")
