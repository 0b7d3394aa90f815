"""Audio is dropped with its answer, not at some later garbage collection, which an idle service never has."""

import gc
import tracemalloc
import weakref

import av
import numpy as np
import pytest
from media_files import sound_file
from servers import threaded_server, wait_for

from fluentia.apps.cli import main
from fluentia.apps.service import server

RATE = 192_000
SIZE = 6_000_000
START, END = {"sample_rate": RATE}, {"type": "end"}


def upload(client, content, **fields):
    # With no library client in between, whose own leftovers would be counted.
    head = b'--x\r\nContent-Disposition: form-data; name="%s"%s\r\n\r\n'
    parts = [head % (name.encode(), b"") + value.encode() + b"\r\n" for name, value in fields.items()]
    body = b"".join([*parts, head % (b"audio", b'; filename="a"'), content, b"\r\n--x--"])
    with client.connection() as link:
        link.request("POST", "/v1/score", body, {"Content-Type": "multipart/form-data; boundary=x"})
        link.getresponse().read()


def stream(client, *last):
    with client.talk(START, *[bytes(SIZE // 20)] * 20, *last) as talk:
        if last:
            talk.outcome()


def silence(size=SIZE):
    return sound_file(np.zeros(size // 2, np.int16), RATE)


WAYS = {
    "upload": (200, lambda client: upload(client, silence())),
    "junk": (422, lambda client: upload(client, bytes(SIZE))),
    "bad prompt": (422, lambda client: upload(client, silence(), text="?")),
    "long upload": (413, lambda client: upload(client, silence(2 * SIZE))),
    "stream": (200, lambda client: stream(client, END)),
    "bad message": (400, lambda client: stream(client, "stop")),
    "long stream": (413, lambda client: stream(client, *[bytes(SIZE // 20)] * 7)),
    "stream that leaves": (499, stream),
}


@pytest.fixture
def traced():
    gc.disable()
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    gc.enable()


@pytest.mark.parametrize("way", WAYS)
def test_no_audio_is_left_in_memory(scorer, way, request):
    code, send = WAYS[way]
    with threaded_server(scorer, max_minutes=0.33) as client:
        traced = request.getfixturevalue("traced")
        send(client)
        wait_for(lambda: client.metric("fluentia_requests_total"))
        assert client.metric("fluentia_requests_total", code=str(code)) == 1
    assert traced() < SIZE / 2


def test_the_command_frees_used_resamplers_though_python_would_not(loaded_scorer, monkeypatch):
    graphs = []

    def resample(*_):
        graph = av.filter.Graph()  # as inside a resampler
        graph.add("aresample")
        graphs.append(weakref.ref(graph))
        del graph
        wait_for(lambda: graphs[0]() is None)

    monkeypatch.setattr(server, "_RELEASE_EVERY_S", 0.01)
    monkeypatch.setattr(server.Server, "run", resample)
    gc.disable()
    try:
        assert main(["serve", "--port", "0"]) == 0
    finally:
        gc.enable()
    assert [graph() for graph in graphs] == [None]
    assert not gc.get_freeze_count()
