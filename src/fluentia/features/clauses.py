"""Pauses judged by where they fall: inside a clause, or between two."""

from collections.abc import Mapping
from dataclasses import replace

from fluentia.features.timeline import Pause, Timeline


def with_positions(timeline: Timeline, clause_ends: Mapping[int, bool]) -> Timeline:
    """`clause_ends` says, by a word's index, if a clause ends after it. Other pauses stay as they are."""

    def placed(pause: Pause, before: int) -> Pause:
        if before >= 0 and before not in clause_ends:
            return pause
        return replace(pause, position="boundary" if before < 0 or clause_ends[before] else "mid_clause")

    return replace(timeline, pauses=tuple(map(placed, timeline.pauses, timeline.words_before_pauses())))


def clause_measures(timeline: Timeline) -> dict[str, float]:
    """Empty unless every pause has a position."""
    positions = [pause.position for pause in timeline.pauses]
    measures: dict[str, float] = {}
    for position in ("mid_clause", "boundary") if all(positions) else ():
        count = sum(found == position for found in positions)
        measures[f"{position}_pause_count"] = count
        measures[f"{position}_pauses_per_min"] = 60 * count / timeline.duration_s
    return measures
