"""A class's answers, arranged by speaker, by group and in time."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from fluentia.core.wording import counted, listing
from fluentia.data.answers import Answer, Interval
from fluentia.data.layout import Naming, read_layout
from fluentia.data.manifest_columns import PREFIX
from fluentia.data.periods import TIME_UNITS, Periods, names_a_time, order_periods
from fluentia.errors import DataError, UsageError
from fluentia.tables import header_key, is_missing
from fluentia.tables.cells import header_words

_TASK_NAMES = ("task", "task id", "task name", "assignment", "exercise", "activity", "topic", "question")
_NAMINGS: dict[str, Naming] = {"folder": "folder", "file": "file"}
_OUR_GROUPS: dict[str, Callable[[Answer], str]] = {
    "speaker": lambda answer: answer.speaker,
    "prompt": lambda answer: answer.prompt,
    "model": lambda answer: answer.made_by["model"],
    "language": lambda answer: answer.made_by["language"],
}
_OF_A_PERSON = frozenset({"birth", "born", "dob", "since", "learning"})


@dataclass(frozen=True)
class Entry:
    answer: Answer
    number: int  # its place in the table
    period: str  # empty if it has none, as are the next two
    group: str
    task: str


@dataclass(frozen=True)
class Roster:
    speakers: dict[str, list[Entry]]  # by name; each one's entries are in order of time
    scale: Interval
    time_column: str | None
    periods: Periods
    group_column: str | None
    groups: tuple[str, ...]
    columns: tuple[str, ...]  # those that it could be grouped by
    naming: Naming | None  # if the speakers are from the paths
    notes: tuple[str, ...]  # what was assumed

    @property
    def entries(self) -> list[Entry]:
        return [entry for entries in self.speakers.values() for entry in entries]


def arrange(answers: Sequence[Answer], *, by: str | None = None, speakers: str | None = None) -> Roster:
    """`by` is a column to group by. `speakers` is the column that names them, or "folder" or "file"."""
    scales = sorted({answer.scale for answer in answers if answer.score is not None}) or [answers[0].scale]
    if scales[1:]:
        named = listing([f"{low:g} to {high:g}" for low, high in scales], separator=" and ")
        raise DataError(f"the scores are on different scales: {named}. Score all with one model.")
    notes: list[str] = []
    answers, naming = _with_speakers(_with_scant_ones_marked(answers), speakers, notes)
    cells = _columns(answers)
    names = [answer.speaker for answer in answers]
    varying = [title for title, values in cells.items() if _varies(names, values)]
    useful = tuple(title for title, values in cells.items() if 1 < len(set(values)) < len(answers))
    if by and not _find(cells, by) and (ours := _OUR_GROUPS.get(header_key(by))):
        cells[by] = list(map(ours, answers))
    group_column = _column(cells, by, "--by") if by else None
    time_column = _time_column(cells, varying, group_column)
    group_column = group_column or time_column
    nothing = [""] * len(answers)
    times, sets = (cells[title] if title else nothing for title in (time_column, group_column))
    periods, groups = order_periods(filter(None, times)), order_periods(filter(None, sets))
    if periods.note:
        notes.append(periods.note)
    if time_column and (undated := times.count("")):
        notes.append(
            f"No {time_column} is given for {counted(undated, 'recording')}, which no change counts."
        )
    tasks = next((cells[title] for name in _TASK_NAMES if (title := _find(cells, name))), nothing)
    places = {name: at for at, name in enumerate(periods.names)}
    entries = [
        Entry(answer, at, periods.name_of.get(times[at], ""), groups.name_of.get(sets[at], ""), tasks[at])
        for at, answer in enumerate(answers)
    ]
    by_speaker: dict[str, list[Entry]] = {name: [] for name in sorted(set(names), key=_alphabetical)}
    for entry in sorted(entries, key=lambda entry: places.get(entry.period, len(places))):
        by_speaker[entry.answer.speaker].append(entry)
    is_in_order = groups.is_ordered or group_column == time_column
    group_names = groups.names if is_in_order else tuple(sorted(groups.names, key=_alphabetical))
    return Roster(
        by_speaker, scales[0], time_column, periods, group_column, group_names, useful, naming, tuple(notes)
    )


def _with_scant_ones_marked(answers: Sequence[Answer]) -> Sequence[Answer]:
    """Six easy words can score 9. Where one sentence is the task, they are all that there is."""
    free = [answer for answer in answers if answer.counts and not answer.prompt]
    if 2 * sum(answer.few_words for answer in free) >= len(free):
        return answers
    return [replace(answer, is_scant=answer.counts and answer.few_words) for answer in answers]


def _with_speakers(
    answers: Sequence[Answer], column: str | None, notes: list[str]
) -> tuple[list[Answer], Naming | None]:
    """Each with a speaker, and with the columns that its path implies and the table lacks."""
    naming = _NAMINGS.get(column or "")
    layout = read_layout([answer.file for answer in answers], naming)
    cells = _columns(answers)
    names = [answer.speaker for answer in answers]
    if column and not naming and header_key(column) != "speaker":
        names = cells[_column(cells, column, "--speakers")]
    if naming or not any(names):
        names, naming = layout.speakers, layout.naming
        source = "their folders" if naming == "folder" else "their files"
        notes.append(f"The speakers are named after {source}: {listing(sorted(set(names)), limit=3)}.")
    elif nameless := names.count(""):
        notes.append(f"No speaker is given for {counted(nameless, 'recording')}, so each stands alone.")
    names = _one_spelling(names, notes)
    implied = [name for name in ("term", "task", "class") if not _find(cells, name)]
    if any(map(_is_time, cells)) and "term" in implied:
        implied.remove("term")
    return [
        replace(
            answer,
            speaker=name or answer.file,
            columns={**{key: found[key] for key in implied if key in found}, **answer.columns},
        )
        for answer, name, found in zip(answers, names, layout.columns, strict=True)
    ], naming


def _one_spelling(names: Sequence[str], notes: list[str]) -> list[str]:
    """A name that was typed again in another case is the same speaker's."""

    def key(name: str) -> str:
        return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".") or name

    firsts: dict[str, str] = {}
    spelt = {name: firsts.setdefault(key(name), name) for name in dict.fromkeys(names)}
    if merged := [f"{name} and {first}" for name, first in spelt.items() if name != first]:
        notes.append(f"These are taken for one speaker: {listing(merged, limit=3, separator='; ')}.")
    return [spelt[name] for name in names]


def _columns(answers: Sequence[Answer]) -> dict[str, list[str]]:
    titles = dict.fromkeys(title for answer in answers for title in answer.columns)
    cells = {title: [answer.columns.get(title, "") for answer in answers] for title in titles}
    return {title: ["" if is_missing(cell) else cell for cell in values] for title, values in cells.items()}


def _find(titles: Iterable[str], name: str) -> str | None:
    """Also a manifest's column that was renamed, as `level` is."""
    present = list(titles)
    keys = (header_key(name), header_key(PREFIX + name))
    alike = (title for key in keys for title in present if key and header_key(title) == key)
    return name if name in present else next(alike, None)


def _column(cells: dict[str, list[str]], name: str, option: str) -> str:
    if (title := _find(cells, name)) is None:
        choice = f"Choose from: {listing(list(cells), limit=20)}" if cells else "It has none of your own"
        raise UsageError(
            f"{option}: the table has no column {name!r} of yours. {choice}. A manifest can add one."
        )
    return title


def _varies(speakers: Sequence[str], values: Sequence[str]) -> bool:
    seen = defaultdict(set)
    for speaker, value in zip(speakers, values, strict=True):
        if value:
            seen[speaker].add(value)
    return any(len(found) > 1 for found in seen.values())


def _is_time(title: str) -> bool:
    words = set(header_words(title))
    return not words.isdisjoint(TIME_UNITS) and words.isdisjoint(_OF_A_PERSON)


def _time_column(cells: dict[str, list[str]], varying: Sequence[str], by: str | None) -> str | None:
    """One along which a speaker moves: `by` if it reads as time, or else the first that does."""
    by_name = [title for title in varying if _is_time(title)]
    by_name.sort(
        key=lambda title: min(TIME_UNITS.index(word) for word in header_words(title) if word in TIME_UNITS)
    )
    by_values = [title for title in varying if all(map(names_a_time, set(cells[title]) - {""}))]
    found = [*by_name, *by_values]
    if by and (by in found or (by in varying and not found and _find([by], "task") is None)):
        return by
    return next(iter(found), None)


def _alphabetical(name: str) -> tuple[list[str], str]:
    """Without case or accents, and with s2 before s10."""
    return [word.zfill(20) if word.isdecimal() else word for word in header_words(name)], name
