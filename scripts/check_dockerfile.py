"""Carry out the Dockerfile's steps in a temporary folder, with no container engine, and try the service.

    python -m scripts.check_dockerfile [--python python3.13]

The folder stands in for /opt/fluentia, and this machine's Python for the base image. The service listens on
loopback alone. Run as root, the script changes to the image's user; otherwise yours stands in for it.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from string import Template
from typing import Any

import httpx

from scripts.common import CHECKOUT

PREFIX, USER, PORT = "/opt/fluentia", "10001", "8000"
# How this machine reaches packages and models, as an engine's build arguments would say.
_INHERITED = re.compile(r"(?i)PIP_.*|HF_(ENDPOINT|HUB_.*)|.*_PROXY|SSL_CERT_.*|.*_CA_BUNDLE")
_PATIENCE_S = 180


def instructions(dockerfile: str) -> Iterator[tuple[str, str]]:
    for line in re.sub(r"(?m)^\s*#.*\n", "", dockerfile).replace("\\\n", " ").splitlines():
        if line.strip():
            name, _, rest = line.strip().partition(" ")
            yield name.upper(), rest.strip()


def is_ignored(path: Path, rules: Sequence[str]) -> bool:
    """The last rule that matches the path, or a folder above it, decides."""
    ignored = False
    for rule in rules:
        parts = rule.removeprefix("!").removeprefix("**/").split("/")
        starts = range(len(path.parts) - len(parts) + 1)
        for start in starts if "**/" in rule else starts[:1]:
            if all(map(fnmatchcase, path.parts[start:], parts)):
                ignored = not rule.startswith("!")
    return ignored


def copy_context(target: Path) -> None:
    lines = (CHECKOUT / ".dockerignore").read_text(encoding="utf-8").splitlines()
    rules = [line for line in lines if line and not line.startswith("#")]
    for path in (file.relative_to(CHECKOUT) for file in CHECKOUT.rglob("*") if file.is_file()):
        if not is_ignored(path, rules):
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / path, target / path)


class Image:
    def __init__(self, work: Path, python: str) -> None:
        self._work, self._root, self._stage = work, work / "root", "nothing"
        self._root.mkdir()
        (work / "bin").mkdir()
        (work / "bin" / "python").symlink_to(python)
        copy_context(work / "context")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = str(free.getsockname()[1])
        self.commands: dict[str, list[str]] = {}
        self.user: int | None = None

    def carry_out(self, name: str, rest: str) -> None:
        if outside := [
            path for path in re.findall(r"(?:^|[ =:])(/[\w/]+)", rest) if not path.startswith(PREFIX)
        ]:
            sys.exit(f"{outside[0]} is outside {PREFIX}, so this step would change the machine itself")
        rest = re.sub(rf"\b{PORT}\b", self.port, re.sub(rf"\b{USER}\b", str(os.getuid() or USER), rest))
        rest = rest.replace(PREFIX, str(self._root))
        match name:
            case "FROM":
                self._root.rename(self._work / f"stage-{self._stage}")
                self._root.mkdir()
                self._stage, self._folder, self.user = rest.split()[-1], self._root, None
                self._environment = {
                    key: value for key, value in os.environ.items() if _INHERITED.fullmatch(key)
                }
                self._environment["PATH"] = f"{self._work / 'bin'}:/usr/bin:/bin"
            case "WORKDIR":
                self._folder /= rest
                self._folder.mkdir(parents=True, exist_ok=True)
            case "ENV":
                pairs = shlex.split(Template(rest).substitute(self._environment))
                self._environment |= dict(pair.split("=", 1) for pair in pairs)
            case "COPY":
                self._copy(*shlex.split(rest))
            case "USER":
                self.user = int(rest)
            case "RUN":
                if self.start(["sh", "-c", rest]).wait():
                    sys.exit("that step failed")
            case "ENTRYPOINT" | "HEALTHCHECK":
                self.commands[name] = json.loads(rest[rest.index("[") :])
            case "EXPOSE":
                pass
            case _:
                sys.exit(f"this script does not know {name}")

    def start(
        self, command: list[str], *, quiet: bool = False, **variables: str
    ) -> "subprocess.Popen[bytes]":
        as_user: dict[str, Any] = {}
        if self.user and os.getuid() == 0:
            as_user = {"user": self.user, "group": 0, "extra_groups": []}  # as an engine runs a bare number
        stderr = subprocess.DEVNULL if quiet else None
        return subprocess.Popen(
            command, cwd=self._folder, env=self._environment | variables, stderr=stderr, **as_user
        )

    def _copy(self, *words: str) -> None:
        *options, source, target = words
        if options:
            stage = self._work / f"stage-{options[0].removeprefix('--from=')}"
            origin = stage / Path(source).relative_to(self._root)
        else:
            origin = self._work / "context" / source
        if origin.is_dir():
            shutil.copytree(origin, self._folder / target, symlinks=True, dirs_exist_ok=True)
        else:
            shutil.copy(origin, self._folder / target)


def require(holds: object, claim: str) -> None:
    print(f"{'ok' if holds else 'FAILED'}: {claim}", flush=True)
    if not holds:
        sys.exit(1)


def try_service(image: Image) -> None:
    def is_healthy() -> bool:
        return image.start(image.commands["HEALTHCHECK"], quiet=True).wait() == 0

    require(image.user, "it runs as another user than root")
    require(not is_healthy(), "the health check fails while nothing listens")
    command = [*image.commands["ENTRYPOINT"], "--host", "127.0.0.1"]
    service = image.start(command, FLUENTIA_API_KEY="a-key", HF_HUB_OFFLINE="1")
    try:
        deadline = time.monotonic() + _PATIENCE_S
        while service.poll() is None and time.monotonic() < deadline and not is_healthy():
            time.sleep(0.5)
        require(is_healthy(), "it starts with no download, and the health check passes")
        with httpx.Client(
            base_url=f"http://127.0.0.1:{image.port}", timeout=_PATIENCE_S, trust_env=False
        ) as client:
            files = {"audio": (CHECKOUT / "tests" / "clips" / "two_words.opus").read_bytes()}
            require(client.post("/v1/score", files=files).status_code == 401, "it asks for the key")
            result = client.post(
                "/v1/score", files=files, data={"text": "Good morning."}, headers={"X-API-Key": "a-key"}
            )
            require(result.json().get("pronunciation"), "it scores a reading")
            french = client.post(
                "/v1/score", files=files, data={"language": "fr"}, headers={"X-API-Key": "a-key"}
            )
            require(french.is_success, "it takes another language")
            require(client.get("/static/fluentia-recorder.js").is_success, "it serves the component")
        service.send_signal(signal.SIGTERM)
        require(service.wait(_PATIENCE_S) == 0, "it stops cleanly on SIGTERM")
    finally:
        service.kill()
        service.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--python", default=sys.executable, help="the image's user must be able to run it")
    python = os.path.realpath(shutil.which(parser.parse_args().python) or sys.exit("there is no such Python"))
    print(subprocess.check_output([python, "-V"], text=True).strip(), "stands in for the base image.")
    with tempfile.TemporaryDirectory() as work:
        os.chmod(work, 0o755)
        image = Image(Path(work), python)
        for name, rest in instructions((CHECKOUT / "Dockerfile").read_text(encoding="utf-8")):
            print(f"> {name} {rest}", flush=True)
            image.carry_out(name, rest)
        try_service(image)


if __name__ == "__main__":
    main()
