"""A punctuator's folder. docs/punctuation.md describes the format."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fluentia.errors import ModelError
from fluentia.files import StrPath, shipped_folder

FORMAT_VERSION = 1
DEFAULT_MODEL = "punctuation-en-1"
SETTINGS_FILE, GRAPH_FILE, TOKENIZER_FILE = "punctuator.json", "tagger.onnx", "tokenizer.json"
CARD_FILE = "README.md"


def find_folder(model: StrPath | None) -> Path:
    """A folder, or a shipped model by its name."""
    folder = Path(DEFAULT_MODEL if model is None else model)
    if model is None or (str(folder) == DEFAULT_MODEL and not folder.is_dir()):
        folder = shipped_folder() / DEFAULT_MODEL
    if missing := [
        file for file in (SETTINGS_FILE, GRAPH_FILE, TOKENIZER_FILE) if not (folder / file).is_file()
    ]:
        fault = f"it has no {' or '.join(missing)}" if folder.is_dir() else "there is no such folder"
        raise ModelError(
            f"{folder} is not a punctuator: {fault}. Give one made by `fluentia punctuate --train`"
        )
    return folder


def read_window(folder: Path) -> int:
    settings = json.loads((folder / SETTINGS_FILE).read_bytes())
    if settings["format_version"] != FORMAT_VERSION:
        raise ModelError(
            f"the punctuator in {folder} has format {settings['format_version']}; "
            f"this Fluentia reads format {FORMAT_VERSION}. Upgrade Fluentia"
        )
    if (window := int(settings["window"])) < 8:
        raise ValueError(f"a window of {window} is too short")
    return window


def write_settings(folder: Path, window: int, training: Mapping[str, Any]) -> None:
    settings = {"format_version": FORMAT_VERSION, "window": window, "training": training}
    (folder / SETTINGS_FILE).write_text(json.dumps(settings, indent=1) + "\n", encoding="utf-8")
