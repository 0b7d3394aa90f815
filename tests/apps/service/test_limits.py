import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from media_files import sound_file
from recordings import RATE
from servers import wait_for

from fluentia import UsageError
from fluentia.apps.service import Settings

SILENCE = sound_file(np.zeros(RATE))
MULTIPART = {"Content-Type": "multipart/form-data; boundary=x"}


def test_a_stated_length_over_100_mb_is_refused_before_the_body(client):
    with client.connection() as link:
        link.request("POST", "/v1/score", headers=MULTIPART | {"Content-Length": "101000001"})
        response = link.getresponse()
        assert response.status == 413
        assert "100 MB" in json.load(response)["reason"]


def test_a_chunked_upload_is_scored(client):
    request = client.build_request("POST", "/v1/score", files={"audio": SILENCE})
    body, kind = request.read(), {"Content-Type": request.headers["Content-Type"]}
    response = client.post("/v1/score", content=iter([body[:7], body[7:]]), headers=kind)
    assert "Content-Length" not in response.request.headers
    assert response.json()["status"] == "unscorable"


def test_a_chunked_upload_is_refused_before_it_ends(serve):
    part = b'--x\r\nContent-Disposition: form-data; name="audio"; filename="a"\r\n\r\n' + bytes(2_100_000)
    with serve(max_mb=1).connection() as link:
        link.request("POST", "/v1/score", headers=MULTIPART | {"Transfer-Encoding": "chunked"})
        link.send(b"%x\r\n%s\r\n" % (len(part), part))
        assert link.getresponse().status == 413


def test_the_size_limit_is_exact_and_a_client_that_sends_it_all_reads_the_413(serve):
    client = serve(max_mb=len(SILENCE) / 1e6)
    sizes = (len(SILENCE), len(SILENCE) + 1, 20_000_000)
    assert [client.score(SILENCE.ljust(size)).status_code for size in sizes] == [200, 413, 413]


def test_a_small_file_of_hours_and_junk_are_refused_while_the_workers_are_busy(serve, held):
    hours = sound_file(np.zeros(2 * 3600 * 1000, np.int16), 1000, container="FLAC")
    assert len(hours) < 200_000
    client = serve(workers=1)
    held.hold()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(client.score, SILENCE)
        wait_for(lambda: held.calls)
        too_long, junk = client.score(hours), client.score(b"junk")
        held.gate.set()
    assert [answer.status_code for answer in (running.result(), too_long, junk)] == [200, 413, 422]
    assert "30 minutes" in too_long.json()["reason"]


def test_a_full_queue_gets_503_while_health_answers_and_nothing_taken_is_lost(serve, held):
    client = serve(workers=2, max_queue=1)
    held.hold()
    with ThreadPoolExecutor() as pool:
        taken = [pool.submit(client.score, SILENCE) for _ in range(3)]
        client.wait_for_places(3)
        wait_for(lambda: len(held.calls) == 2)
        refused, health = client.score(SILENCE), client.get("/healthz")
        held.gate.set()
    assert (refused.status_code, health.status_code) == (503, 200)
    assert int(refused.headers["Retry-After"]) > 0
    assert "queue is full" in refused.json()["reason"]
    assert [answer.result().status_code for answer in taken] == [200] * 3
    assert client.score(SILENCE).status_code == 200


def test_clients_that_leave_free_their_places_and_queued_work_is_dropped(serve, held):
    client = serve(workers=1)
    held.hold()
    with client.slow_upload(SILENCE) as (running, rest):
        running.send(rest)
        wait_for(lambda: held.calls)
        with client.slow_upload(SILENCE) as (queued, rest), client.slow_upload(SILENCE):
            queued.send(rest)
            client.wait_for_places(3)
    wait_for(lambda: client.metric("fluentia_requests_total", code="499") == 2)
    assert client.metric("fluentia_in_progress") == 1  # a thread still holds the first one's audio
    held.gate.set()
    client.wait_for_places(0)
    assert len(held.calls) == 1


def test_a_stalled_upload_gets_408(serve):
    with serve(idle_s=0.2).slow_upload(SILENCE) as (link, _):
        response = link.getresponse()
        assert (response.status, json.load(response)["reason"]) == (408, "nothing arrived for 0.2 s")


@pytest.mark.parametrize(
    "settings",
    [
        {"workers": 0},
        {"max_queue": -1},
        {"max_mb": float("nan")},
        {"idle_s": 0},
        {"max_minutes": 121},
        {"api_key": ""},
        {"api_key": "two words"},
        {"allowed_origins": ("school.example",)},
        {"allowed_origins": ("https://school.example/lesson",)},
        {"allowed_origins": ("https://a.example; script-src *",)},
    ],
)
def test_settings_that_cannot_work_are_refused(settings):
    with pytest.raises(UsageError):
        Settings(**settings)
