"""An assessment as a Praat TextGrid, in the long text format.

https://www.fon.hum.uva.nl/praat/manual/TextGrid_file_formats.html
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from fluentia.errors import UsageError
from fluentia.text.languages import WRITTEN_WITHOUT_SPACES


class _Interval(NamedTuple):
    start_s: float
    end_s: float
    label: str


def textgrid(assessment: Mapping[str, Any]) -> str:
    """From `Assessment.to_dict()`: the tiers that docs/exports.md lists. Save as UTF-8."""
    if assessment["status"] == "error":
        raise UsageError(f"a recording that could not be read has no TextGrid: {assessment['reason']}")
    words = [_interval(word, word["text"]) for word in assessment["words"]]
    pauses = [_interval(pause, pause["position"] or "pause") for pause in assessment["pauses"]]
    tiers = {
        "words": words,
        "pauses": pauses,
        "runs": list(_runs(assessment, words, pauses)),
        "fillers": [_interval(filler, "filler") for filler in assessment["fillers"]],
    }
    if turns := turns_of(assessment):
        tiers["voices"] = turns
    if pronunciation := assessment.get("pronunciation"):
        phones = [phone for word in pronunciation["words"] for phone in word["phones"]]
        phones.sort(key=lambda phone: phone["start_s"])
        tiers["phones"] = [_interval(phone, phone["phone"]) for phone in phones]
        tiers["phone_scores"] = [_interval(phone, _phone_score(phone)) for phone in phones]
    if repairs := assessment.get("repairs"):
        tiers["repairs"] = [_interval(repair, repair["kind"]) for repair in repairs]
    ends_s = [interval.end_s for tier in tiers.values() for interval in tier]
    end_s = max([assessment.get("audio_s") or 0, 0.001, *ends_s])  # Praat refuses a grid of no length
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *_extent(0, end_s)]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, labelled) in enumerate(tiers.items(), start=1):
        lines += _indented([f"item [{number}]:", *_indented(_tier(name, _tiled(labelled, end_s)))])
    return "\n".join(lines) + "\n"


def turns_of(assessment: Mapping[str, Any]) -> list[_Interval]:
    """Every voice's turns, in order. None for one voice, or for a result that does not list them."""
    voices = assessment.get("voices", ())
    turns = (
        _interval(turn, f"voice {voice['voice']} ({'scored' if voice['scored'] else 'not scored'})")
        for voice in voices
        for turn in voice["turns"]
    )
    return sorted(turns) if voices[1:] else []


def _interval(span: Mapping[str, Any], label: str) -> _Interval:
    return _Interval(span["start_s"], span["end_s"], label)


def _phone_score(phone: Mapping[str, Any]) -> str:
    return f"{phone['score']:.1f}" + (f" (heard {phone['heard']})" if phone["heard"] else "")


def _runs(
    assessment: Mapping[str, Any], words: list[_Interval], pauses: list[_Interval]
) -> Iterator[_Interval]:
    """The speech between pauses and other voices' turns, labelled with its words."""
    speech = [*assessment["stretches"], *assessment["words"], *assessment["fillers"]]
    if not speech:
        return
    # The stretches leave out the other voices' turns, with the gaps around them.
    gaps = (_Interval(one["end_s"], later["start_s"], "") for one, later in pairwise(assessment["stretches"]))
    breaks = sorted([*pauses, *(gap for gap in gaps if gap.end_s > gap.start_s)])
    starts_s = [min(span["start_s"] for span in speech), *(one.end_s for one in breaks)]
    ends_s = [*(one.start_s for one in breaks), max(span["end_s"] for span in speech)]
    middles_s = [(word.start_s + word.end_s) / 2 for word in words]
    space = "" if assessment["language"] in WRITTEN_WITHOUT_SPACES else " "
    for start_s, end_s in zip(starts_s, ends_s, strict=True):
        said = words[bisect_left(middles_s, start_s) : bisect_left(middles_s, end_s)]
        yield _Interval(start_s, end_s, space.join(word.label for word in said) or "run")


def _tiled(labelled: Iterable[_Interval], end_s: float) -> list[_Interval]:
    """Praat wants a tier to be covered from end to end, by intervals that have a length."""
    tiles: list[_Interval] = []
    reached_s, carried = 0.0, ""
    for interval in labelled:
        start_s, label = max(interval.start_s, reached_s), f"{carried} {interval.label}".strip()
        if interval.end_s <= start_s:  # a word with no time of its own joins the next
            carried = label
            continue
        if start_s > reached_s:
            tiles.append(_Interval(reached_s, start_s, ""))
        tiles.append(_Interval(start_s, interval.end_s, label))
        reached_s, carried = interval.end_s, ""
    if carried and tiles:
        tiles[-1] = tiles[-1]._replace(label=f"{tiles[-1].label} {carried}")
    if reached_s < end_s:
        tiles.append(_Interval(reached_s, end_s, ""))
    return tiles


def _tier(name: str, tiles: list[_Interval]) -> Iterator[str]:
    yield from ('class = "IntervalTier"', f"name = {_quoted(name)}", *_extent(0, tiles[-1].end_s))
    yield f"intervals: size = {len(tiles)}"
    for number, tile in enumerate(tiles, start=1):
        yield f"intervals [{number}]:"
        yield from _indented([*_extent(tile.start_s, tile.end_s), f"text = {_quoted(tile.label)}"])


def _extent(start_s: float, end_s: float) -> list[str]:
    return [f"xmin = {start_s:.12g}", f"xmax = {end_s:.12g}"]


def _quoted(text: str) -> str:
    """On one line, since readers other than Praat go by lines."""
    one_line = " ".join(text.split()).encode(errors="backslashreplace").decode()
    return '"' + one_line.replace('"', '""') + '"'


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]
