"""Fetching others' weights from the model hub, and saying truly why that failed."""

import errno
import hashlib
import logging
import os
import re
import ssl
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from fluentia.core.files import cache_dir
from fluentia.errors import ModelError

logger = logging.getLogger(__name__)

_WAITS_S = (1, 2, 4)  # before each new try
_LONGEST_WAIT_S = 30  # a rate limit that asks for more is the user's to wait out


@dataclass(frozen=True)
class HubModel:
    """With a `revision`, a change upstream cannot move a score."""

    name: str
    revision: str | None = None
    sha256: Mapping[str, str] = field(default_factory=dict)  # by file


@dataclass(frozen=True)
class _Failure:
    advice: str
    may_pass: bool = False
    wait_s: float = 0  # that the hub asked for


def download(model: HubModel, files: Sequence[str], *, role: str) -> Path:
    """The folder that holds `files`, in the hub's own cache. `role` names the model for people."""
    for wait_s in (*_WAITS_S, None):
        try:
            folder = _fetch(model, files, role)
            break
        except Exception as error:  # the hub's client raises its own, its HTTP library's, and built-in errors
            failure = _diagnose(error)
            if wait_s is None or not failure.may_pass or failure.wait_s > _LONGEST_WAIT_S:
                raise ModelError(
                    f"cannot download the {role} {model.name}: {failure.advice}. For a machine with no "
                    f"network, run Fluentia once elsewhere and copy its cache folder to {cache_dir()}"
                ) from error
            time.sleep(max(wait_s, failure.wait_s))
    for file in files:
        # Where it can link, the hub's cache names a large file by its digest.
        stored_as = re.fullmatch("[0-9a-f]{64}", (folder / file).resolve().name)
        if expected := model.sha256.get(file) or (stored_as and stored_as[0]):
            with (folder / file).open("rb") as content:
                if hashlib.file_digest(content, "sha256").hexdigest() != expected:
                    raise damaged_download(folder, file)
    return folder


def damaged_download(folder: Path, file: str) -> ModelError:
    """`folder` is what `download` returned: a view of files that are stored two folders up."""
    return ModelError(f"the download of {file} is damaged. Delete {folder.parents[1]}, and run this again")


def _fetch(model: HubModel, files: Sequence[str], role: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    name, revision = model.name, model.revision
    for file in files:  # one by one, since a mirror may serve a model's files and not its listing
        path = try_to_load_from_cache(name, file, revision=revision)
        if not isinstance(path, str):
            # This fails at once and with its cause, where a download tries for half a minute and hides it.
            get_hf_file_metadata(hf_hub_url(name, file, revision=revision), timeout=20)
            if file == files[0]:
                logger.info("Fetching the %s %s from %s; this happens once.", role, name, _host())
            path = hf_hub_download(name, file, revision=revision)
    return Path(str(path)).parents[files[-1].count("/")]


def _diagnose(error: BaseException) -> _Failure:
    from huggingface_hub import constants, errors

    causes, host = list(_causes(error)), _host()
    if any(isinstance(cause, errors.OfflineModeIsEnabled) for cause in causes):
        return _Failure("HF_HUB_OFFLINE is set. Unset it for one run")
    if isinstance(error, errors.HFValidationError):
        return _Failure("that is neither a folder nor a name such as openai/whisper-base")
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return _Failure(
                f"the certificate of {host} is not trusted ({cause.verify_message}). If your network "
                "inspects traffic, set SSL_CERT_FILE to the certificate file that its administrator gives you"
            )
        if isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return _Failure(
                f"the disk that holds {constants.HF_HUB_CACHE} is full. "
                "Free some space, or set HF_HOME to a folder on another disk"
            )
        if isinstance(cause, OSError) and cause.filename:
            return _Failure(
                f"cannot write {cause.filename} ({cause.strerror}). "
                "Set HF_HOME to a folder that you can write to"
            )
        if (response := getattr(cause, "response", None)) is not None:
            return _refusal(response, host)
    detail = next((text for cause in reversed(causes) if (text := _detail(cause))), type(error).__name__)
    if proxy := _proxy(host):
        return _Failure(
            f"the proxy {proxy} did not get through to {host} ({detail}). Check it, and HTTPS_PROXY", True
        )
    return _Failure(f"there is no connection to {host} ({detail}). Check it, and run this again", True)


def _refusal(response: Any, host: str) -> _Failure:
    status = response.status_code
    if status == 429:
        asked = response.headers.get("Retry-After", "")
        wait_s = int(asked) if asked.isdecimal() else 0
        wait = f"{wait_s} s" if wait_s else "a few minutes"
        return _Failure(
            f"{host} has a rate limit, and this network has passed it (429). Wait {wait}, or set HF_TOKEN",
            True,
            wait_s,
        )
    if status == 407:
        return _Failure("the proxy wants a name and password (407). Put them in HTTPS_PROXY")
    if status >= 500 or status == 408:
        through = f", or the proxy {proxy}," if (proxy := _proxy(host)) else ""
        return _Failure(f"{host}{through} is failing ({status}). Try again later", True)
    if status == 403:
        return _Failure(f"{host}, or a proxy or filter on the way, refuses access to it (403)")
    return _Failure(f"{host} has no such model, or it is private or lacks a file ({status}). Check the name")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _detail(error: BaseException) -> str:
    text = getattr(error, "strerror", None) or str(error)
    return re.sub(r"//\S*@", "//", text.strip().partition("\n")[0])  # an address may hold a password


def _host() -> str:
    return urlsplit(os.environ.get("HF_ENDPOINT") or "https://huggingface.co").netloc.rpartition("@")[2]


def _proxy(host: str) -> str | None:
    """Its address, without the name and password."""
    proxies = getproxies()
    scheme = urlsplit(os.environ.get("HF_ENDPOINT") or "https:").scheme
    address = proxies.get(scheme) or proxies.get("all")
    return address.rpartition("@")[2] if address and not proxy_bypass(host) else None
