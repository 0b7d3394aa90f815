"""What every part of the report draws on, worked out once."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import median

from fluentia.data.answers import Answer
from fluentia.data.roster import Entry, Roster
from fluentia.evaluation.change import Change, speaker_changes
from fluentia.reports.classroom.markup import Child, tag
from fluentia.reports.classroom.measures import Measure, measures_of
from fluentia.reports.page import Html

Actions = Callable[[Entry], Child]  # what can be done with a recording: a link, or the page's buttons

_FEWEST_FOR_A_MEDIAN = 5  # on a pupil's own page, the median of fewer would give a classmate's figure away


@dataclass(frozen=True)
class Summary:
    roster: Roster
    measures: list[Measure]
    changes: dict[str, Change]
    medians: dict[Measure, dict[str, float]]  # of the speakers' means, by period
    anchors: dict[str, str]
    actions: Actions

    @property
    def score(self) -> Measure:
        return next(measure for measure in self.measures if not measure.is_level)

    @property
    def has_level(self) -> bool:
        return any(measure.is_level for measure in self.measures)

    def link(self, speaker: str) -> Html:
        return tag("a", tag("bdi", speaker), href=f"#{self.anchors[speaker]}")


def summary_of(roster: Roster, actions: Actions) -> Summary:
    measures = measures_of(roster)
    medians = {
        measure: {
            period: median(means)
            for period, means in speaker_means(roster, measure, lambda entry: entry.period).items()
            if len(means) >= _FEWEST_FOR_A_MEDIAN
        }
        for measure in measures
    }
    anchors = {name: f"speaker-{number}" for number, name in enumerate(roster.speakers, start=1)}
    return Summary(roster, measures, speaker_changes(roster), medians, anchors, actions)


def speaker_means(roster: Roster, measure: Measure, key: Callable[[Entry], str]) -> dict[str, list[float]]:
    """For each value of `key`, the mean of each speaker who has one there."""
    means = defaultdict(list)
    for entries in roster.speakers.values():
        for name, own in grouped(entries, key).items():
            if (mean := measure.mean(own)) is not None:
                means[name].append(mean)
    return dict(means)


def grouped(entries: Iterable[Entry], key: Callable[[Entry], str]) -> dict[str, list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return dict(groups)


def flag_badge(answer: Answer) -> Html:
    causes = "; ".join(answer.flag_meanings)
    return tag("span", f"Flagged: {causes}" if causes else "Flagged", class_="badge")


def no_score_reason(answer: Answer) -> str:
    """Reasons are written to follow a colon."""
    return f"{answer.reason[:1].upper()}{answer.reason[1:].rstrip('.')}." if answer.reason else ""
