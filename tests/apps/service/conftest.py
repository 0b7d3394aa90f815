import threading
from contextlib import ExitStack

import pytest
from servers import PATIENCE_S, threaded_server


class HeldScorer:
    """The real scorer, whose calls can be counted and made to wait, as a long recording would."""

    def __init__(self, scorer):
        self._scorer = scorer
        self.gate = threading.Event()
        self.gate.set()
        self.calls = []

    def __getattr__(self, name):
        return getattr(self._scorer, name)

    def score(self, audio, *arguments, **options):
        self.calls.append(audio)
        assert self.gate.wait(PATIENCE_S)
        return self._scorer.score(audio, *arguments, **options)

    def hold(self):
        self.calls.clear()
        self.gate.clear()


@pytest.fixture
def held(scorer):
    return HeldScorer(scorer)


@pytest.fixture
def serve(held):
    """`serve(**settings)` starts a service on the `held` scorer, and returns a Client of it."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(threaded_server(held, **settings))
        held.gate.set()


@pytest.fixture
def loaded_scorer(scorer, monkeypatch):
    """`fluentia serve` takes the scorer that is loaded already."""
    monkeypatch.setattr("fluentia.apps.cli.serve.Scorer", lambda **_: scorer)


@pytest.fixture(scope="module")
def client(scorer):
    with threaded_server(scorer) as client:
        yield client
