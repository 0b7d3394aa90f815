"""The parts of the report that are about the whole class."""

import math
from collections.abc import Iterator, Sequence
from statistics import median

from fluentia.core.wording import counted, listing
from fluentia.data.roster import Entry
from fluentia.evaluation.change import Change, class_change
from fluentia.evaluation.misses import missed_phones, missed_words, readings_of
from fluentia.reports.classroom.charts import spread_charts
from fluentia.reports.classroom.markup import Child, table, tag
from fluentia.reports.classroom.measures import Measure, mean_of, words_per_minute
from fluentia.reports.classroom.summary import Summary, flag_badge, grouped, no_score_reason, speaker_means
from fluentia.reports.page import Html
from fluentia.text.ipa import sound_name

_SHOWN_AT_ONCE = 8
_LOWEST_SHARE, _FEWEST_LOWEST, _MOST_LOWEST = 0.1, 3, 10
_MOST_PERIOD_COLUMNS = 4
_MOST_GROUPS = 12
_MOST_MISSES = 10
_ALL = "All speakers"


def tiles(summary: Summary) -> Html:
    roster, lead = summary.roster, summary.measures[0]
    answers = [entry.answer for entry in roster.entries]
    means = speaker_means(roster, lead, lambda _: _ALL).get(_ALL)
    figures = (
        (f"{len(roster.speakers):,}", "speaker" if len(roster.speakers) == 1 else "speakers"),
        (f"{len(answers):,}", "recording" if len(answers) == 1 else "recordings"),
        (f"{sum(answer.flagged for answer in answers):,}", "flagged"),
        (f"{sum(answer.score is None for answer in answers):,}", "with no score"),
        (lead.label(median(means) if means else None), f"median {lead.title.lower()}"),
    )
    return tag("ul", (tag("li", tag("b", value), " ", label) for value, label in figures), class_="figures")


def attention(summary: Summary) -> Html:
    entries, score = summary.roster.entries, summary.score

    def recording(entry: Entry, cause: Child) -> Child:
        name = tag("bdi", entry.answer.file, class_="quiet")
        return summary.link(entry.answer.speaker), " ", name, " ", cause, " ", summary.actions(entry)

    flagged = [recording(entry, flag_badge(entry.answer)) for entry in entries if entry.answer.flagged]
    unscored = [
        recording(entry, no_score_reason(entry.answer))
        for entry in entries
        if entry.answer.score is None and not entry.answer.flagged
    ]
    scant = [recording(entry, None) for entry in entries if entry.answer.is_scant]
    fallen: list[Child] = [
        (summary.link(name), f" {score.show(change.difference)} from {change.first} to {change.last}")
        for name, change in sorted(summary.changes.items(), key=lambda item: item[1].difference)
        if change.verdict == "lower"
    ]
    parts = [
        _list(
            "flagged", "Flagged", "These may be no real attempt, and are in no mean. Listen to them.", flagged
        ),
        _list("unscored", "No score", "Ask for these again.", unscored),
        _list(
            "unscored scant", "Only a few words", "These are too short to judge, and are in no mean.", scant
        ),
        _list(
            "lowest",
            "Lowest",
            "By each one's latest recordings. Close figures may be in either order.",
            _lowest(summary),
        ),
        _list("fallen", "Lower than before", f"{score.name} on the same task, beyond the noise.", fallen),
    ]
    nobody = None if any(parts) else tag("p", "Nothing is flagged, and every recording has a score.")
    return tag("section", tag("h2", "Who needs attention"), parts, nobody, class_="attention")


def _list(name: str, title: str, advice: str, items: Sequence[Child]) -> Html | None:
    if not items:
        return None
    first, rest = (
        tag("ul", (tag("li", item) for item in part))
        for part in (items[:_SHOWN_AT_ONCE], items[_SHOWN_AT_ONCE:])
    )
    more = len(items) - _SHOWN_AT_ONCE
    folded = tag("details", tag("summary", f"{more:,} more"), rest) if more > 0 else None
    return tag("div", tag("h3", title), tag("p", advice, class_="quiet"), first, folded, class_=name)


def _lowest(summary: Summary) -> list[Child]:
    """By the leading measure; a speaker who lacks it is ranked by the other."""
    items: list[Child] = []
    ranked: set[str] = set()
    for measure in summary.measures:
        latest = []
        for name, entries in summary.roster.speakers.items():
            by_period = grouped(entries, lambda entry: entry.period)
            means = [
                (mean, name, period)
                for period, own in by_period.items()
                if (mean := measure.mean(own)) is not None
            ]
            latest += [one for one in means if one[2]][-1:] or means
        count = min(
            max(math.ceil(_LOWEST_SHARE * len(latest)), _FEWEST_LOWEST), _MOST_LOWEST, len(latest) // 2
        )
        for mean, name, period in sorted(latest)[:count]:
            if name not in ranked:
                figure = f" {measure.name.lower()} {measure.label(mean)}"
                items.append((summary.link(name), figure, f" in {period}" if period else None))
        ranked |= {name for _, name, _ in latest}
    return items


def speaker_table(summary: Summary) -> Html:
    roster, lead = summary.roster, summary.measures[0]
    periods = roster.periods.names[-_MOST_PERIOD_COLUMNS:] if roster.time_column else ()
    has_groups = roster.group_column not in (None, roster.time_column)
    others = {
        "Words a minute": ({name: words_per_minute(own) for name, own in roster.speakers.items()}, ".0f"),
        "Pronunciation": (
            {
                name: mean_of(entry.answer.pronunciation for entry in own if entry.answer.counts)
                for name, own in roster.speakers.items()
            },
            ".1f",
        ),
    }
    others = {title: column for title, column in others.items() if set(column[0].values()) != {None}}

    def figure(value: float | None, shown: str, kind: str | None = None) -> Html:
        return tag("td", shown, data_value="" if value is None else f"{value:.4g}", class_=kind)

    def row(name: str, entries: list[Entry]) -> Iterator[Html]:
        yield tag("th", summary.link(name), scope="row")
        if has_groups:
            groups = list(dict.fromkeys(filter(None, (entry.group for entry in entries))))
            yield tag("td", listing(groups, limit=3), class_="text")
        yield from (figure(mean := one.mean(entries), one.label(mean), "main") for one in summary.measures)
        by_period = grouped(entries, lambda entry: entry.period)
        yield from (figure(mean := lead.mean(by_period.get(one, ())), lead.label(mean)) for one in periods)
        if periods:
            yield figure(*_change_cell(summary.score, summary.changes.get(name)))
        for values, form in others.values():
            yield figure(value := values[name], "–" if value is None else format(value, form))
        yield figure(len(entries), str(len(entries)))
        flagged, unscored = (
            sum(one.answer.flagged for one in entries),
            sum(one.answer.score is None for one in entries),
        )
        yield from (figure(count, str(count), "warn" if count else "quiet") for count in (flagged, unscored))

    titles = [
        *(measure.name for measure in summary.measures),
        *(f"{lead.name}, {period}" for period in periods),
        *[f"Change in {summary.score.name.lower()}"] * bool(periods),
        *others,
        *("Recordings", "Flagged", "No score"),
    ]
    names = ["Speaker", *[roster.group_column] * has_groups]
    header = [
        *(tag("th", name, scope="col", class_="text") for name in names),
        *(tag("th", title, scope="col") for title in titles),
    ]
    rows = (
        tag("tr", row(name, own), data_part=summary.anchors[name]) for name, own in roster.speakers.items()
    )
    advice = "These are means, without the flagged attempts."
    if periods:
        advice += " The periods may hold different tasks, so only the column of change compares them."
    return tag(
        "section",
        tag("h2", "Speakers"),
        tag("p", advice, class_="quiet"),
        tag("label", "Find ", tag("input", type="search", name="find"), class_="find needs-script"),
        table(header, rows, name="speakers", label="Speakers"),
    )


def _change_cell(score: Measure, change: Change | None) -> tuple[float | None, str, str | None]:
    """What it sorts by, what it says, and its style."""
    if change is None:
        return None, "–", None
    if change.verdict == "unclear":
        return 0, "not clear", change.verdict
    arrow = "▲" if change.verdict == "higher" else "▼"
    return change.difference, f"{arrow} {score.show(change.difference, '+')}", change.verdict


def spread(summary: Summary) -> Html | None:
    roster, columns, advice = summary.roster, [], "Each bar counts speakers, and the dark tick is the median."
    names = roster.groups[-_MOST_GROUPS:]
    if len(names) < len(roster.groups):
        advice += (
            f" These are the last {len(names)} of {len(roster.groups):,} values of {roster.group_column}."
        )
    for measure in summary.measures:
        means = speaker_means(roster, measure, lambda entry: entry.group)
        labels = {name: name for name in names} | {"": f"No {roster.group_column}" if names else _ALL}
        if groups := {label: means[name] for name, label in labels.items() if name in means}:
            figures = (
                tag("figure", tag("figcaption", tag("b", name), f" {_describe(measure, values)}"), chart)
                for (name, values), chart in zip(groups.items(), spread_charts(measure, groups), strict=True)
            )
            columns.append(tag("div", tag("h3", measure.title), figures))
    if not columns:
        return None
    heading = tag("h2", "The spread of the class")
    body = tag("div", columns, class_="columns")
    return tag(
        "section", heading, _class_change(summary), tag("p", advice, class_="quiet"), body, class_="spread"
    )


def _describe(measure: Measure, values: Sequence[float]) -> str:
    middle, low, high = map(measure.show, (median(values), min(values), max(values)))
    return f"{counted(len(values), 'speaker')}, median {middle}, from {low} to {high}"


def _class_change(summary: Summary) -> Html | None:
    if (change := class_change(summary.changes.values(), summary.roster.scale)) is None:
        return None
    name, size = summary.score.name.lower(), summary.score.show(abs(change.difference))
    span = f"from {change.first} to {change.last}"
    verdict = {
        "higher": f"The class's {name} rose {span}, by {size} on average.",
        "lower": f"The class's {name} fell {span}, by {size} on average.",
        "unclear": f"The class shows no clear change {span}.",
    }[change.verdict]
    counts = f"Of {change.speakers:,} speakers who did the same task in both, {change.higher:,} scored higher"
    return tag("p", tag("b", verdict), f" {counts} and {change.lower:,} lower.", class_="class-change")


def misses(summary: Summary) -> Html:
    answers = [entry.answer for entry in summary.roster.entries]
    readings, heading = readings_of(answers), tag("h2", "Words and sounds that the class misses most")
    words, phones = missed_words(readings)[:_MOST_MISSES], missed_phones(readings)[:_MOST_MISSES]
    if not words:
        if readings:
            advice = "No word was misread or left out."
        elif any(answer.counts and answer.completeness is not None for answer in answers):
            advice = "This table does not list the missed words. Run fluentia batch again to add them."
        else:
            advice = "Words are checked only in a reading of a given text, and there is none here."
        return tag("section", heading, tag("p", advice, class_="quiet"), class_="misses")

    def listed(name: str, titles: Sequence[str], rows: Sequence[Sequence[str]], numbers: range) -> Html:
        width = len(titles) if any(row[-1] for row in rows) else -1

        def cells(kind: str, texts: Sequence[str]) -> list[Html]:
            return [
                tag(kind, text, class_=None if at in numbers else "text")
                for at, text in enumerate(texts[:width])
            ]

        return table(
            cells("th", titles),
            (tag("tr", cells("td", row)) for row in rows),
            name=name,
            label=f"Missed {name}",
        )

    word_rows = [
        (one.word, f"{one.speakers} of {one.readers}", str(one.misread), str(one.omitted)) for one in words
    ]
    phone_rows = [
        (
            sound_name(one.phone),
            str(one.speakers),
            ", ".join(one.words[:3]),
            sound_name(one.heard) if one.heard else "",
        )
        for one in phones
    ]
    tables = (
        listed("words", ("Word", "Speakers", "Misread", "Left out"), word_rows, range(1, 4)),
        listed("sounds", ("Sound", "Speakers", "In", "Most often became"), phone_rows, range(1, 2))
        if phones
        else None,
    )
    advice = (
        f"From {counted(len(readings), 'reading')}. Listen before you correct a pupil: Fluentia can mishear."
    )
    return tag(
        "section",
        heading,
        tag("p", advice, class_="quiet"),
        tag("div", tables, class_="columns"),
        class_="misses",
    )
