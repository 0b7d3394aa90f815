"""The HTML report on a model's agreement with a panel."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from fluentia.core.wording import counted, listing
from fluentia.evaluation.agreement import CONFIDENCE, Estimate
from fluentia.evaluation.run import Evaluation, Group, Outcome
from fluentia.raters.levels import describe_scale, name_score
from fluentia.raters.ratings import Floats
from fluentia.reports.evaluation_tables import column_title, group_rows, made_by, overall_rows
from fluentia.reports.page import (
    Html,
    heading,
    number,
    page,
    paragraph,
    sortable_table,
    table,
    tiles,
    warning_box,
)
from fluentia.reports.plotting import BLUE, GREY, ORANGE, label, plot
from fluentia.reports.rater_plots import mark_levels

_GROUPS_DRAWN = 30
_ERRORS_LISTED = 15


def evaluation_report(evaluation: Evaluation) -> str:
    """A page that needs no other file."""
    scored = evaluation.included
    scores = np.array([outcome.prediction.score for outcome in scored], dtype=np.float64)
    means = np.array([outcome.panel_mean for outcome in scored])
    parts = [
        *_summary(evaluation),
        _scatter(evaluation, scores, means),
        _distributions(evaluation, scores, means),
        *_agreement(evaluation),
    ]
    for column, groups in evaluation.groups.items():
        parts += _groups(column, groups)
    parts += _largest_errors(evaluation, scored, scores - means)
    parts += [*_recording_warnings(evaluation), heading("Excluded")]
    excluded = evaluation.excluded
    parts.append(
        sortable_table(["Id", "Status", "Reason"], excluded, text_columns=(0, 1, 2))
        if excluded
        else paragraph("None.")
    )
    return page("Evaluation report", [*parts, paragraph(f"Made by {made_by(evaluation)}")])


def _summary(evaluation: Evaluation) -> Iterator[Html]:
    overall, scale = evaluation.overall, describe_scale(evaluation.scale, evaluation.levels)
    yield paragraph(
        f"Model {evaluation.model}, on a scale of {scale}. Of "
        f"{counted(len(evaluation.outcomes), 'rated recording')}, the figures rest on "
        f"{overall.recordings:,}, by {counted(overall.speakers, 'speaker')}."
    )
    warned = sum(bool(outcome.prediction.warnings) for outcome in evaluation.outcomes)
    listed = [f"{counted(warned, 'recording')} got a warning from the scorer: see below."] if warned else []
    yield warning_box([*evaluation.warnings, *listed])
    flagged = evaluation.exclusions["flagged"]
    yield tiles(
        [
            (number(overall.model_vs_mean["pearson"].value, ".3f"), "r with the panel's mean"),
            (number(overall.model_vs_median["pearson"].value, ".3f"), "r with the panel's median"),
            (number(overall.raters_vs_mean["pearson"].value, ".3f"), "one rater's r with the others' mean"),
            (f"{evaluation.scored_share:.1%}", "of recordings scored"),
            *([(f"{flagged:,}", "flagged, and in no figure")] if flagged else []),
            (number(evaluation.interval_coverage, ".1%"), "of intervals hold the panel's mean"),
        ]
    )


def _agreement(evaluation: Evaluation) -> Iterator[Html]:
    header, *rows = overall_rows(evaluation.overall)
    yield heading("Agreement")
    yield table(header, rows)
    yield paragraph(
        f"Brackets are {CONFIDENCE:.0%} intervals, from {evaluation.resamples:,} resamples of the speakers. "
        f"Kappa and the agreement rates round to steps of {evaluation.step:g}; adjacent is within one. "
        "The raters' columns average over raters, and give the mean difference without its sign. "
        f"Krippendorff's alpha is {number(evaluation.overall.krippendorff_alpha)}."
    )
    yield paragraph(
        "PRMSE is the share of the true score's variance that the model explains. Its usual form counts "
        "leniency as noise, and reads high when the same raters rate everything. The second does not."
    )


def _groups(column: str, groups: Mapping[str, Group]) -> Iterator[Html]:
    header, *rows = group_rows(column, groups)
    yield heading(f"By {column_title(column)}")
    yield paragraph(
        "Unscorable and flagged recordings are in no other column. A group with more than its share of them "
        "is treated unfairly too. A narrow range of scores lowers r, for raters as for the model."
    )
    yield paragraph(
        "A standardised mean difference (SMD) above 0 means that the model scores the group higher than the "
        "panel's mean does, in standard deviations of the whole sample. The difference of standardised means "
        "(DSM) is the same, once the model has the panel's mean and deviation over the whole sample."
    )
    yield sortable_table(
        header, [[name, *(cell.replace(", ", ",\xa0") for cell in rest)] for name, *rest in rows]
    )
    if len(groups) <= _GROUPS_DRAWN:
        model, raters = (
            [getattr(g, side) for g in groups.values()] for side in ("model_vs_mean", "raters_vs_mean")
        )
        correlations = {"model": [m["pearson"] for m in model], "one rater": [m["pearson"] for m in raters]}
        differences = {"SMD": [m["smd"] for m in model], "DSM": [g.dsm for g in groups.values()]}
        yield _by_group(list(groups), correlations, "Pearson r")
        yield _by_group(list(groups), differences, "difference, in standard deviations")


def _recording_warnings(evaluation: Evaluation) -> Iterator[Html]:
    """The commonest first. Those that differ only in their numbers are one."""
    kinds: dict[str, tuple[str, list[str]]] = {}
    for outcome in evaluation.outcomes:
        for warning in outcome.prediction.warnings:
            kind = re.sub(r"[0-9][0-9.:]*", "0", warning)
            kinds.setdefault(kind, (warning, []))[1].append(outcome.recording.id)
    if kinds:
        commonest = sorted(kinds.values(), key=lambda kind: -len(kind[1]))
        yield heading("The scorer's warnings")
        yield table(
            ["Warning, as the first recording got it", "Count", "Recordings"],
            ([warning, f"{len(ids):,}", listing(ids)] for warning, ids in commonest),
            text_columns=(0, 2),
        )


def _largest_errors(evaluation: Evaluation, scored: Sequence[Outcome], errors: Floats) -> Iterator[Html]:
    yield heading("Largest disagreements")
    model_levels = evaluation.model_levels if evaluation.levels else ()
    worst = [(scored[at], errors[at]) for at in np.argsort(-np.abs(errors), kind="stable")[:_ERRORS_LISTED]]
    yield table(
        ["Recording", "Speaker", "Model", "Panel mean", "Difference"],
        (
            [
                o.recording.id,
                o.recording.speaker or "",
                name_score(o.panel_mean + e, model_levels),
                name_score(o.panel_mean, evaluation.levels),
                f"{e:+.2f}",
            ]
            for o, e in worst
        ),
        text_columns=(0, 1),
    )


def _scatter(evaluation: Evaluation, scores: Floats, means: Floats) -> Html:
    def draw(axes: Axes) -> None:
        axes.plot(evaluation.scale, evaluation.scale, color=GREY, linestyle=":")
        opacity = float(np.clip(400 / len(scores), 0.1, 0.8))
        axes.scatter(means, scores, s=12, color=BLUE, alpha=opacity, linewidths=0, rasterized=True)
        axes.set(xlabel="panel mean", ylabel="model")
        mark_levels(axes.xaxis, evaluation.levels)
        mark_levels(axes.yaxis, evaluation.levels if evaluation.model_levels else ())

    return plot(draw, description="The model's score against the panel's mean, one point a recording")


def _distributions(evaluation: Evaluation, scores: Floats, means: Floats) -> Html:
    def draw(axes: Axes) -> None:
        for values, name, colour in ((means, "panel mean", ORANGE), (scores, "model", BLUE)):
            axes.hist(
                values, bins=10, range=evaluation.scale, histtype="step", lw=1.8, color=colour, label=name
            )
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
        axes.set(xlabel="score", ylabel="recordings")
        mark_levels(axes.xaxis, evaluation.levels)

    return plot(draw, description="Histograms of the model's scores and the panel's means")


def _by_group(names: Sequence[str], series: Mapping[str, Sequence[Estimate]], quantity: str) -> Html:
    def draw(axes: Axes) -> None:
        axes.axvline(0, color=GREY, linewidth=0.8)
        for (name, estimates), colour, shift in zip(series.items(), (BLUE, ORANGE), (0, 0.25), strict=False):
            rows = np.arange(len(names)) + shift
            values = np.array([estimate.value for estimate in estimates], dtype=np.float64)
            lows, highs = np.array([estimate.interval or (np.nan, np.nan) for estimate in estimates]).T
            axes.hlines(rows, lows, highs, color=colour)
            axes.plot(values, rows, "o", color=colour, label=name)
        axes.set_yticks(range(len(names)), [label(name) for name in names])
        axes.set(xlabel=quantity, ylim=(len(names) - 0.4, -0.6))
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)

    return plot(
        draw, description=f"{quantity} in each group, with its interval", height=1.3 + 0.35 * len(names)
    )
