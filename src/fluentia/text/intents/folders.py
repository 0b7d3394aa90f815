"""What the folders of intent models and of encoders hold. docs/intents.md describes both."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fluentia.errors import ModelError, UsageError
from fluentia.files import atomic_folder

FORMAT_VERSION = 1  # raise it too when the lexicon or the normal form of words changes
TOKENIZER_FILE, GRAPH_FILE, WEIGHTS_FILE = "tokenizer.json", "network.onnx", "encoder.safetensors"


@dataclass(frozen=True)
class FolderKind:
    name: str
    command: str
    settings_file: str
    other_files: tuple[str, ...]

    @property
    def files(self) -> tuple[str, ...]:
        return (self.settings_file, *self.other_files)

    @contextmanager
    def reading(self, folder: Path) -> Iterator[dict[str, Any]]:
        """Yield the settings. Whatever goes wrong in the block is put down to a damaged folder."""
        if missing := [file for file in self.files if not os.path.isfile(folder / file)]:
            fault = (
                f"it has no {' or '.join(missing)}" if os.path.isdir(folder) else "there is no such folder"
            )
            raise ModelError(
                f"{folder} is not an {self.name}: {fault}. Give a folder made by `{self.command}`"
            )
        try:
            settings = json.loads((folder / self.settings_file).read_bytes())
            if (version := settings["format_version"]) == FORMAT_VERSION:
                yield settings
                return
        except (ImportError, PermissionError):
            raise
        except Exception as error:  # tokenizers and ONNX Runtime raise errors with no common root
            cause = error.__cause__ or error
            raise ModelError(
                f"the {self.name} in {folder} is damaged: {type(cause).__name__}: {cause}"
            ) from error
        raise ModelError(
            f"the {self.name} in {folder} has format {version}, and this Fluentia reads format "
            f"{FORMAT_VERSION}. Upgrade Fluentia, or run `{self.command}` again"
        )

    def check_output(self, folder: Path, overwrite: bool) -> None:
        """Refuse, before the long part, a folder that cannot be written or should not be replaced."""
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder} is a file. Give the name of a folder for the {self.name}")
        if folder.exists() and any(folder.iterdir()):
            if any(path.name not in self.files for path in folder.iterdir()):
                raise UsageError(f"{folder} holds files that are not an {self.name}'s. Give a new folder")
            if not overwrite:
                raise UsageError(f"{folder} holds an {self.name}. Give another folder, or pass --overwrite")
        nearest = next(parent for parent in folder.parents if parent.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise UsageError(f"cannot write to {nearest}")

    @contextmanager
    def writing(self, folder: Path, settings: Mapping[str, Any], overwrite: bool) -> Iterator[Path]:
        """Yield a draft that holds the settings. It becomes `folder` if the block succeeds."""
        with atomic_folder(folder, replace=overwrite) as draft:
            text = json.dumps({"format_version": FORMAT_VERSION, **settings}, indent=1)
            (draft / self.settings_file).write_text(text + "\n", encoding="utf-8")
            yield draft
            self.check_output(folder, overwrite)  # files may have been put there while training ran


INTENT_MODEL = FolderKind(
    "intent model", "fluentia intent train", "intents.json", (TOKENIZER_FILE, GRAPH_FILE)
)
ENCODER = FolderKind("encoder", "fluentia intent pretrain", "encoder.json", (TOKENIZER_FILE, WEIGHTS_FILE))
