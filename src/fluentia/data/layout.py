"""The speakers, terms and tasks that paths such as term1/anna/1.wav imply, where no manifest names them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fluentia.data.periods import names_a_time
from fluentia.data.recording import without_extension

Naming = Literal["folder", "file"]

_TASK = re.compile(
    r"(?i)(task|exercise|question|assignment|topic|part)[ _-]?(\d+|[a-z]\b).*|(read|free)(ing)?"
)
_CLASS = re.compile(r"(?i)(class|group|form|set|klasse|classe)([ _-].+|\d.*|[a-z])|\d{1,2}[ -]?[a-z]")
_TERM_IN_NAME = re.compile(r"(?i)(?:^|[ _-]+)((?:term|semester|week|session)[ _-]?\d+)(?:[ _-]+|$)")
_MOST_YEARS = 6  # more folders such as 2001 are pupils' numbers


@dataclass(frozen=True)
class Layout:
    speakers: list[str]  # one for each path
    columns: list[dict[str, str]]  # `term`, `task` and `class`, where the path shows them
    naming: Naming


def read_layout(files: Sequence[str], naming: Naming | None = None) -> Layout:
    """`naming` says which part of a path is the speaker, if the guess is wrong."""
    paths = [without_extension(file.replace("\\", "/")).split("/") for file in files]
    by_depth = defaultdict(list)
    for path in paths:
        by_depth[len(path)].append(path)
    roles = {
        depth: [_role(set(level)) for level in zip(*alike, strict=True)] for depth, alike in by_depth.items()
    }
    columns, folders, stems = [], [], []
    for path in paths:
        parts = defaultdict(list)
        for part, role in zip(path, roles[len(path)], strict=True):
            parts[role].append(part)
        stem = "" if roles[len(path)][-1] else parts[""].pop()
        if "term" not in parts and (found := _TERM_IN_NAME.search(stem)):
            parts["term"], stem = [found[1]], stem.replace(found[0], " ", 1).strip()
        columns.append({role: " ".join(names) for role, names in parts.items() if role})
        folders.append(parts[""][-1] if parts[""] else "")
        stems.append(stem)
    naming = naming or _naming(folders, stems)
    choices = zip(*((folders, stems) if naming == "folder" else (stems, folders)), files, strict=True)
    names = [first or second or file for first, second, file in choices]
    return Layout(_told_apart(names, columns), columns, naming)


def _role(names: set[str]) -> str:
    """Of one level of folders. All its names must agree, since a pupil may be called June."""
    if all(map(names_a_time, names)) and not (
        len(names) > _MOST_YEARS and all(len(name) == 4 and name.isdecimal() for name in names)
    ):
        return "term"
    kinds = (("task", _TASK), ("class", _CLASS))
    return next((role for role, pattern in kinds if all(map(pattern.fullmatch, names))), "")


def _naming(folders: Sequence[str], stems: Sequence[str]) -> Naming:
    if not any(stems):
        return "folder"
    if len(set(folders) - {""}) < 2:
        return "file"
    pairs = zip(folders, stems, strict=True)
    are_takes = [
        bool(re.search(r"\d", stem)) or folder.casefold() in stem.casefold() for folder, stem in pairs
    ]
    return "file" if 2 * sum(are_takes) < len(stems) and len(set(stems)) > len(set(folders)) else "folder"


def _told_apart(names: Sequence[str], columns: Sequence[dict[str, str]]) -> list[str]:
    """Anna and anna are one speaker, but the Annas of two classes in one term are two."""
    spelling: dict[str, str] = {}
    names = [spelling.setdefault(name.casefold(), name) for name in names]
    classes = defaultdict(set)
    for name, cells in zip(names, columns, strict=True):
        if "class" in cells:
            classes[name, cells.get("term")].add(cells["class"])
    shared = {name for (name, _), found in classes.items() if len(found) > 1}
    return [
        f"{name} ({cells['class']})" if name in shared and "class" in cells else name
        for name, cells in zip(names, columns, strict=True)
    ]
