"""One speaker's part of the report. It names no classmate, and prints on one page."""

from collections.abc import Iterator, Sequence

from fluentia.core.wording import counted, listing
from fluentia.data.answers import TEACHER_MARK
from fluentia.data.roster import Entry
from fluentia.evaluation.misses import missed_phones, missed_words, readings_of
from fluentia.features.level import BASIS
from fluentia.reports.classroom.charts import time_chart
from fluentia.reports.classroom.markup import Child, table, tag
from fluentia.reports.classroom.measures import Measure, words_per_minute
from fluentia.reports.classroom.summary import Summary, flag_badge, no_score_reason
from fluentia.reports.page import Html
from fluentia.reports.provenance import provenance
from fluentia.text.ipa import sound_name

MOST_PRINTED = 10  # recordings; the style sheet limits the lines of each
_PROMPT_CHARACTERS = 40


def speaker_part(summary: Summary, name: str) -> Html:
    roster, entries = summary.roster, summary.roster.speakers[name]
    measures = [
        one for one in summary.measures if not one.is_level or any(entry.answer.level for entry in entries)
    ]
    facts = [counted(len(entries), "recording")]
    facts += [
        f"mean {one.name.lower()} {one.show(mean)}"
        for one in measures
        if (mean := one.mean(entries)) is not None
    ]
    if roster.group_column != roster.time_column and (
        groups := sorted({entry.group for entry in entries} - {""})
    ):
        facts.insert(0, f"{roster.group_column} {listing(groups, limit=3)}")
    charts = [chart for one in measures if (chart := time_chart(one, entries, summary.medians[one]))]
    unprinted = max(len(entries) - MOST_PRINTED, 0)
    header = [
        tag("th", "Recording", class_="text"),
        *(tag("th", measure.name) for measure in measures),
        tag("th", "Words a minute"),
        tag("th", "Remarks", class_="text"),
    ]
    rows = (
        tag("tr", _cells(summary, entry, measures), class_="screen-only" if at < unprinted else None)
        for at, entry in enumerate(entries)
    )
    return tag(
        "article",
        tag(
            "header",
            tag("h3", tag("bdi", name)),
            tag("p", " · ".join(facts), class_="quiet"),
            tag("button", "Print this page", type="button", data_action="print", class_="needs-script"),
        ),
        _change(summary, name),
        (tag("div", charts, class_="charts"), tag("p", _legend(summary, entries), class_="quiet"))
        if charts
        else None,
        table(header, rows, name="recordings", label=f"Recordings of {name}"),
        tag("p", f"{counted(unprinted, 'earlier recording')} not listed here.", class_="quiet print-only")
        if unprinted
        else None,
        _to_practise(entries),
        tag("p", _small_print(entries), class_="quiet print-only"),
        id=summary.anchors[name],
        class_="speaker",
    )


def _legend(summary: Summary, entries: Sequence[Entry]) -> str:
    legend = "Each dot is a recording, and its bar the 90% interval."
    if any(entry.answer.prompt for entry in entries):
        legend += " A hollow dot was read aloud."
    if any(entry.period in summary.medians[summary.score] for entry in entries):
        legend += " The dashed line is the class's median."
    return legend


def _change(summary: Summary, name: str) -> Html | None:
    score, change = summary.score, summary.changes.get(name)
    if change is None:
        if len({entry.period for entry in summary.roster.speakers[name]} - {""}) < 2:
            return None
        reason = "no task has a full, unflagged answer in two periods, scored by one model"
        reason = reason if summary.roster.periods.is_ordered else "the order of the periods is not known"
        return tag("p", tag("b", "Not compared:"), f" {reason}.", class_="change")
    span, size, noise = (
        f"from {change.first} to {change.last}",
        score.show(abs(change.difference)),
        score.show(change.noise),
    )
    if change.verdict != "unclear":
        claim = f"{score.name} {'rose' if change.verdict == 'higher' else 'fell'} by {size} {span}"
        return tag(
            "p",
            tag("b", claim),
            f" on the same task. Chance explains up to {noise}.",
            class_=f"change {change.verdict}",
        )
    doubt = (
        f"chance explains up to {noise}"
        if abs(change.difference) <= change.noise
        else "the level went the other way"
    )
    evidence = f" On the same task, the difference is {score.show(change.difference, '+')}, but {doubt}."
    return tag("p", tag("b", f"No clear change {span}."), evidence, class_="change")


def _cells(summary: Summary, entry: Entry, measures: Sequence[Measure]) -> Iterator[Html]:
    answer = entry.answer
    prompt = (
        answer.prompt
        if len(answer.prompt) <= _PROMPT_CHARACTERS
        else f"{answer.prompt[:_PROMPT_CHARACTERS]}…"
    )
    task = ", ".join(
        filter(None, [entry.period, entry.task, f"read “{prompt}”" if prompt else "free answer"])
    )
    about = tag("div", tag("bdi", task), tag("bdi", answer.file, class_="quiet"), class_="about")
    yield tag("td", about, summary.actions(entry), class_="text")
    for measure in measures:
        interval = measure.interval(answer)
        reach = (
            tag("small", f"{measure.show(interval[0])} to {measure.show(interval[1])}") if interval else None
        )
        shown = tag(
            "b", measure.label(measure.value(answer)), class_="struck" if answer.flagged and reach else None
        )
        yield tag("td", shown, " ", reach, data_label=measure.name)
    rate = words_per_minute([entry])
    yield tag("td", "–" if rate is None else f"{rate:.0f}", data_label="Words a minute")
    yield tag(
        "td", tag("div", ((remark, " ") for remark in _remarks(entry)), class_="remarks"), class_="text"
    )


def _remarks(entry: Entry) -> Iterator[Child]:
    answer = entry.answer
    if answer.flagged:
        yield flag_badge(answer)
    if answer.score is None:
        yield tag("b", "No score.")
        yield no_score_reason(answer)
        return
    if mark := answer.columns.get(TEACHER_MARK):
        yield tag("b", f"The teacher's own mark is {mark}.")
    if answer.few_words:
        yield "Too few words for a band."
    if not answer.flagged:
        # The model's own bands describe a read sentence, so beside a level only a teacher's is shown.
        band = answer.meaning if answer.made_by["calibrated"] or not answer.level else ""
        meanings = dict.fromkeys(filter(None, (band, answer.level_meaning)))
        yield from (f"{meaning[0].upper()}{meaning[1:]}." for meaning in meanings)
        if answer.words_correct_per_minute is not None:
            yield f"{answer.words_correct_per_minute:.0f} words correct a minute."
        if answer.pronunciation is not None:
            yield f"Pronunciation {answer.pronunciation:.1f} of 10."
    yield from (tag("span", warning, class_="warn") for warning in answer.warnings)


def _to_practise(entries: Sequence[Entry]) -> Html | None:
    readings = readings_of(entry.answer for entry in entries)
    if not (words := sorted(missed_words(readings), key=lambda one: -one.misread - one.omitted)):
        return None
    text = f" {listing([one.word for one in words], limit=12)}."
    if phones := missed_phones(readings):
        text += f" Sounds: {listing([sound_name(one.phone) for one in phones], limit=4, separator='; ')}."
    return tag("p", tag("b", "Words to practise:"), text, class_="practise")


def _small_print(entries: Sequence[Entry]) -> str:
    """A page that is handed out must say by itself what its figures are."""
    basis = f"{BASIS} " if any(entry.answer.level for entry in entries) else ""
    return f"These are a program's estimates. {basis}{made_by(entries, limit=2)}"


def made_by(entries: Sequence[Entry], *, limit: int) -> str:
    lines = dict.fromkeys(provenance(entry.answer.made_by) for entry in entries)
    return f"Scored by {listing(list(lines), limit=limit, separator='; ')}."
