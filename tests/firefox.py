"""A stock Firefox, driven by WebDriver BiDi: Playwright's own protocol needs a patched one."""

import itertools
import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from servers import PATIENCE_S, wait_for
from websockets.sync.client import connect

_PREFERENCES = {
    "media.navigator.streams.fake": True,  # the microphone gives a tone
    "media.navigator.permission.disabled": True,
    "network.dns.disabled": True,  # so that it stays off the network
    "network.proxy.type": 0,
    "fission.autostart": False,  # fewer processes to start
    "dom.ipc.processPrelaunch.enabled": False,
}


class Tab:
    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count()
        self.errors = []
        self._ask("session.new", capabilities={"alwaysMatch": {"unhandledPromptBehavior": "ignore"}})
        self._ask("session.subscribe", events=["log.entryAdded"])
        self._context = self._ask("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._ask("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, body):
        """Run an async function's body as if from a click, and return its value by way of JSON."""
        answer = self._ask(
            "script.evaluate",
            expression=f"(async () => {{ {body} }})().then(value => JSON.stringify(value ?? null))",
            target={"context": self._context},
            awaitPromise=True,
            userActivation=True,
        )
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def _ask(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(PATIENCE_S))).get("id") != number:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def _running(command, log, environment, ready):
    """Yields the match of `ready` in the program's output."""
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)

    def announced():
        assert process.poll() is None, log.read_text("utf-8")
        return re.search(ready, log.read_text("utf-8"))

    try:
        yield wait_for(announced)
    finally:
        process.terminate()
        process.wait()


@contextmanager
def firefox_tab():
    """A tab that fails its test on a script error."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("needs firefox-esr or firefox on PATH")
    if shutil.which("pulseaudio") is None:
        pytest.skip("needs pulseaudio on PATH: with no sound output, Firefox runs no AudioContext")
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _PREFERENCES.items())
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:  # short enough for a socket's path
        home = Path(name)
        (home / "user.js").write_text("".join(lines), encoding="utf-8")
        own = {"HOME": name, "XDG_RUNTIME_DIR": name, "PULSE_SERVER": f"unix:{home / 'sound'}", "LC_ALL": "C"}
        sound = [
            *("pulseaudio", "-n", "--exit-idle-time=-1", "--log-level=info", "--log-target=stderr"),
            *(
                "--load=module-null-sink norewinds=1",
                f"--load=module-native-protocol-unix socket={home / 'sound'}",
            ),
        ]
        browser = [program, "--headless", "--no-remote", "--profile", name, "--remote-debugging-port", "0"]
        with (
            _running(sound, home / "sound.log", os.environ | own, "Daemon startup complete"),
            _running(browser, home / "log", os.environ | own, r"BiDi listening on (ws://\S+)\s") as address,
            connect(f"{address[1]}/session", proxy=None, max_size=None) as socket,
        ):
            tab = Tab(socket)
            yield tab
    assert not tab.errors, tab.errors
