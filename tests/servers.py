"""Real `fluentia serve` processes on free loopback ports."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PATIENCE_S = 180  # only so that a broken test ends


@dataclass
class Server:
    url: str  # such as http://127.0.0.1:43210, with no closing slash
    process: subprocess.Popen
    log: Path  # stdout and stderr

    @property
    def stream_url(self):
        return stream_url(self.url)


def stream_url(url):
    return f"ws{url.removeprefix('http')}/v1/stream"


def wait_for(condition):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


@contextmanager
def running_server(*options, env=None):
    """Run `fluentia serve OPTIONS`, and yield a Server once it is ready. `env` adds to the environment."""
    inherited = {name: value for name, value in os.environ.items() if name != "FLUENTIA_API_KEY"}
    command = [sys.executable, "-m", "fluentia", "serve", "--port", "0", *map(str, options)]
    with tempfile.NamedTemporaryFile() as output:
        log = Path(output.name)
        process = subprocess.Popen(command, stdout=output, stderr=output, env=inherited | (env or {}))

        def announced():
            assert process.poll() is None, log.read_text()
            return re.search(r"Ready at (http://\S+)/ ", log.read_text())

        try:
            yield Server(wait_for(announced)[1], process, log)
        finally:
            process.kill()
            process.wait()
