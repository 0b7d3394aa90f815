"""The report, put together: as a part of the class page, or as a file that needs nothing else."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from fluentia.core.version import __version__
from fluentia.core.wording import listing
from fluentia.data.roster import Roster
from fluentia.features.level import BASIS
from fluentia.reports.classroom.markup import tag
from fluentia.reports.classroom.overview import attention, misses, speaker_table, spread, tiles
from fluentia.reports.classroom.speaker import made_by, speaker_part
from fluentia.reports.classroom.summary import Actions, Summary, summary_of
from fluentia.reports.page import Html, document


def class_report(roster: Roster, *, title: str, warnings: Sequence[str], actions: Actions) -> Html:
    """Its styles and script are the service's class-report.css and class-report.js."""
    summary = summary_of(roster, actions)
    notes = [*warnings, *roster.notes]
    basis = tag("p", BASIS, class_="basis quiet") if summary.has_level else None
    models = sorted({entry.answer.made_by["model"] for entry in roster.entries if entry.answer.counts})
    if models[1:]:
        notes.append(
            f"The scores are from several models ({listing(models)}). No change is claimed between two."
        )
    overview = tag(
        "div",
        tag("header", tag("p", "Class report", class_="kind"), tag("h1", tag("bdi", title))),
        tiles(summary),
        basis,
        tag("ul", (tag("li", note) for note in notes), class_="notes") if notes else None,
        attention(summary),
        speaker_table(summary),
        spread(summary),
        misses(summary),
        _explanation(summary),
        class_="overview",
    )
    parts = (speaker_part(summary, name) for name in roster.speakers)
    return tag("div", overview, tag("h2", "Each speaker", class_="screen-only"), parts, class_="class-report")


def _explanation(summary: Summary) -> Html:
    has_level = summary.has_level
    if summary.score.name == "Mark":
        score = "estimates the mark that the teacher would give, from the answers that the teacher marked."
    else:
        score = (
            "estimates what a panel of raters would give for pace, pauses and repeats, and not for content."
        )
        score += " It is on the scale of read sentences, so a free answer has a level too." * has_level
    terms = {
        "Level": "is for free answers of 15 seconds or more, in English, and is led by their pace."
        if has_level
        else None,
        summary.score.name: score,
        "A change": "is claimed only for the same task and model, and only beyond what chance explains."
        if summary.roster.time_column
        else "needs recordings of one speaker from several terms or dates, and these have none.",
    }
    return tag(
        "section",
        tag("h2", "How to read this"),
        (tag("p", tag("b", term), f" {meaning}") for term, meaning in terms.items() if meaning),
        tag("p", "No figure here should alone decide anything that matters to a learner."),
        tag(
            "p",
            f"{made_by(summary.roster.entries, limit=8)} Reported by Fluentia {__version__}.",
            class_="quiet",
        ),
        class_="explanation",
    )


def class_document(roster: Roster, *, title: str, warnings: Sequence[str], actions: Actions) -> str:
    script, style = _script_and_style()
    report = class_report(roster, title=title, warnings=warnings, actions=actions)
    return document(f"{title}: class report", Html(f"<body>\n<main>{report.markup}</main>"), style, script)


@cache
def _script_and_style() -> tuple[str, str]:
    folder = files("fluentia") / "apps/service/static"
    script, style = ((folder / f"class-report.{kind}").read_text(encoding="utf-8") for kind in ("js", "css"))
    return f'{script}enliven(document.querySelector(".class-report"));\n', style
