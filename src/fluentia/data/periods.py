"""Terms and dates, put in order as people write them."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from fluentia.core.wording import listing
from fluentia.tables.cells import header_words

Key = tuple[float, ...]


def _ranks(*groups: str) -> dict[str, int]:
    return {word: rank for rank, group in enumerate(groups, start=1) for word in group.split()}


_MONTHS = _ranks(
    *(
        "january jan januar janvier enero",
        "february feb februar fevrier febrero",
        "march mar marz mars marzo",
    ),
    *("april apr avril abril", "may mai mayo", "june jun juni juin junio", "july jul juli juillet julio"),
    *("august aug aout agosto", "september sep sept septembre septiembre"),
    *("october oct oktober okt octobre octubre", "november nov novembre noviembre"),
    "december dec dezember dez decembre diciembre",
)
# Each as a month of its term.
_SEASONS = {
    **dict.fromkeys(("winter", "hiver", "invierno"), 1),
    **dict.fromkeys(("spring", "lent", "hilary", "fruhling", "printemps", "primavera"), 3),
    **dict.fromkeys(("summer", "easter", "trinity", "sommer", "ete", "verano"), 6),
    **dict.fromkeys(("autumn", "fall", "michaelmas", "herbst", "automne", "otono"), 9),
}
_STAGES = _ranks(
    "pre pretest before baseline start beginning initial entry placement",
    "mid midterm midtest middle midyear during",
    "post posttest after end final last exit",
    "delayed followup follow",
)
_MIDDLE, _LATE = 2, 3
_ORDINALS = _ranks(
    *("first one i a", "second two ii b", "third three iii c", "fourth four iv d", "fifth five v"),
    *("sixth six vi", "seventh seven vii", "eighth eight viii", "ninth nine ix", "tenth ten x"),
)
TIME_UNITS = (
    *("term", "semester", "trimester", "quarter", "period", "date", "day", "week", "month", "session"),
    *("time", "timepoint", "wave", "round", "phase", "lesson", "year", "semestre", "trimestre", "datum"),
)
_FILLERS = frozenset({"of", "the", "st", "nd", "rd", "th", "test", "up", "de"})
_SCHOOL_YEAR_START = 8  # August

_CLOCK = re.compile(r"(?i)(?<=\d)[ T]+\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m| ?z| ?[+-]\d\d:?\d\d)?$")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4}|\d\d)")
_YEAR_FIRST = re.compile(r"((?:19|20)\d\d)(?:\D(\d{1,2})\D(\d{1,2})\D?|([01]\d)([0-3]\d))")
_YEAR = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-/–]((?:19|20)?\d\d))?(?!\d)|(?<!\d)(\d\d)/(\d\d)(?![\d/])")
_SHORT_YEAR = re.compile(r"(?<=[^\W\d])(?:-| ?['’])(\d\d)$")  # as Excel writes a month: Mar-26


@dataclass(frozen=True)
class Periods:
    names: tuple[str, ...]  # in order of time or, unless `is_ordered`, as they first came
    name_of: Mapping[str, str]  # for each spelling
    is_ordered: bool
    note: str | None = None  # what was assumed, or why the order is unknown


def order_periods(labels: Iterable[str]) -> Periods:
    """Spellings of one label, such as "Term 1" and "term01", are one period. So are the times of one day."""
    spellings: dict[object, str] = {}
    name_of = {}
    for label in dict.fromkeys(labels):
        name = _CLOCK.sub("", label)
        name_of[label] = spellings.setdefault(tuple(_words(name)) or name, name)
    names = list(spellings.values())
    if len(names) < 2:
        return Periods(tuple(names), name_of, is_ordered=True)
    examples = listing(names, limit=4)
    readings = [keys for day_first in (True, False) if (keys := _keys(names, day_first=day_first))]
    orders = {tuple(sorted(names, key=keys.__getitem__)) for keys in readings}
    if len(orders) != 1:
        note = (
            f"The dates {examples} have one order as day/month and another as month/day, so no change is "
            "claimed. Write them as 2026-03-01."
            if orders
            else f"The order of {examples} is not known, so no change is claimed. Use dates, or number them, "
            f'as in "1 {names[0]}".'
        )
        return Periods(tuple(names), name_of, is_ordered=False, note=note)
    (order,), keys = orders, readings[0]
    first_of: dict[Key, str] = {}
    for name in order:
        first_of.setdefault(keys[name], name)
    order = tuple(first_of.values())
    months = [_month(_words(name)) for name in order]
    is_assumed = all(months) and not keys[order[0]][0] and months != sorted(months)
    assumed = f"With no years, {listing(order)} are taken as one school year, in that order."
    name_of = {label: first_of[keys[name]] for label, name in name_of.items()}
    return Periods(order, name_of, is_ordered=True, note=assumed if is_assumed else None)


def names_a_time(label: str) -> bool:
    """Whether it reads as a term or a date by itself, as "term1" and "2026-03-01" do, and "7" does not."""
    label = _CLOCK.sub("", label)
    if _YEAR_LAST.fullmatch(label) or _YEAR_FIRST.fullmatch(label) or _YEAR.fullmatch(label):
        return True
    words = [word for word in _words(label) if isinstance(word, str)]
    telling = {*TIME_UNITS, *_MONTHS, *_SEASONS, *_STAGES}
    known = telling | _FILLERS | _ORDINALS.keys()
    return bool(re.fullmatch(r"(?i)[tq]\d", label)) or (set(words) <= known and not telling.isdisjoint(words))


def _words(label: str) -> list[str | int]:
    return [int(word) if word.isdecimal() and len(word) < 20 else word for word in header_words(label)]


def _month(words: Sequence[str | int]) -> int:
    return next((month for word in words if (month := _MONTHS.get(str(word)) or _SEASONS.get(str(word)))), 0)


def _keys(names: Sequence[str], *, day_first: bool) -> dict[str, Key] | None:
    """A key for each name, the year first. None if they are not all on one line of time."""
    keys, kinds = {}, set()
    for name in names:
        is_numeric_date = _YEAR_FIRST.fullmatch(name) or _YEAR_LAST.fullmatch(name)
        if (found := _date(name, day_first=day_first) if is_numeric_date else _term(name)) is None:
            return None
        keys[name], kind = found
        kinds.add(kind)
    kinds -= {"edge"}  # "before" and "final" fit any kind, but "mid" has no place among numbers
    if len(kinds) > 1 or len({key[0] > 0 for key in keys.values() if math.isfinite(key[0] + key[1])}) > 1:
        return None
    if kinds != {"date"} and len(set(keys.values())) < len(keys):
        return None
    terms = {key[:2] for key in keys.values()}
    for name, (year, month, *rest) in keys.items():
        # "Winter 2025" follows "Autumn 2025", unless there is a spring of that year for it to lead to.
        is_winter = (
            year and month == 1 and _MONTHS.keys().isdisjoint(map(str, _words(name))) and _month(_words(name))
        )
        if is_winter and (year, 3) not in terms and terms & {(year, 6), (year, 9)}:
            keys[name] = (year, 12, *rest)
    return keys


def _date(name: str, *, day_first: bool) -> tuple[Key, str] | None:
    if found := _YEAR_FIRST.fullmatch(name):
        year, month, day = (int(part) for part in found.groups() if part)
    elif found := _YEAR_LAST.fullmatch(name):
        day, month, year = map(int, found.groups())
        day, month = (day, month) if day_first else (month, day)
    else:
        return None
    is_date = 1 <= month <= 12 and 1 <= day <= 31
    return ((_full(year), month, day), "date") if is_date else None


def _term(name: str) -> tuple[Key, str] | None:
    """Its key, and the kind of label that it can be compared with."""
    year, is_school_year = 0, False
    if (found := _YEAR.search(name)) and (first := found[1] or found[3]):
        second = found[2] or found[4]
        is_school_year = bool(second) and int(second) % 100 == (int(first) + 1) % 100
        if is_school_year or found[1]:
            year, name = _full(int(first)), name.replace(found[0] if is_school_year else first, " ", 1)
    words = _words(name)
    month: float = _month(words)
    numbers = [word for word in words if isinstance(word, int)]
    stage = max((_STAGES.get(str(word), 0) for word in words), default=0)
    if month:
        is_season = _MONTHS.keys().isdisjoint(map(str, words))
        if (
            not year
            and numbers
            and numbers[-1] > 9
            and (is_season or numbers[1:] or _SHORT_YEAR.search(name))
        ):
            year = _full(numbers.pop())
        if month < _SCHOOL_YEAR_START and (is_school_year or not year):
            # The half tells a winter whose place is known from one that `_keys` may move.
            year, month = (year + 1, month + 0.5) if year else (0, month + 12)
        return (year, month, *numbers, *[stage] * bool(stage)), "date"
    if not year and "year" in words[:-1] and isinstance(grade := words[words.index("year") + 1], int):
        year = grade
        del words[words.index("year") + 1]
    ranks = (word if isinstance(word, int) else _ORDINALS.get(word) for word in words)
    numbers = [rank for rank in ranks if rank is not None]
    if not (numbers or year):
        place = math.inf if stage >= _LATE else -math.inf
        return ((place, place, stage), "middle" if stage == _MIDDLE else "edge") if stage else None
    known = _FILLERS | _STAGES.keys() | _ORDINALS.keys() | {"year"}
    units = [word[0] for word in words if isinstance(word, str) and word not in known]
    is_numbered = bool(words) and isinstance(words[0], int)
    return (year, *(numbers or [0]), stage), "" if is_numbered else "".join(units[:1])


def _full(year: int) -> int:
    return year + 2000 if year < 100 else year
