"""The HTML report on a panel of raters."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fluentia.core.wording import counted, listing
from fluentia.raters import Consensus, Ratings, infer_scale
from fluentia.raters.agreement import RaterStatistics, krippendorff_alpha, rater_statistics, without_leniency
from fluentia.raters.levels import describe_scale, name_score
from fluentia.raters.ratings import Indexes
from fluentia.raters.validation import SweepPoint
from fluentia.reports import rater_plots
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
from fluentia.reports.rater_settings import consensus_provenance

_RATERS_DRAWN = 25
_RECORDINGS_LISTED = 20
_RATERS_SUGGESTED = 3
_LEAST_WORTH = 0.25  # of the median rater's precision, to be worth asking


def rater_report(
    ratings: Ratings,
    result: Consensus,
    *,
    source: str = "",
    sweep: Sequence[SweepPoint] = (),
    settings: Mapping[str, object] | None = None,
) -> str:
    """A page that needs no other file, on `ratings` and the consensus that was fitted to them."""
    statistics = rater_statistics(ratings)
    odd = rater_plots.outliers(statistics)
    busiest = np.argsort(-statistics.counts, kind="stable")
    shown = np.sort(np.r_[odd, busiest[~np.isin(busiest, odd)]][:_RATERS_DRAWN])
    parts = [*_summary(ratings, result, source), heading("Score distributions")]
    if len(shown) < len(ratings.raters):
        chosen = f"{counted(len(odd), 'outlier')}, and those" if len(odd) else "those"
        parts.append(
            paragraph(f"Plots that name raters show {len(shown)} of them: {chosen} with the most ratings.")
        )
    parts += [
        rater_plots.score_distributions(ratings, shown),
        rater_plots.consensus_distribution(ratings, result, shown),
    ]
    if result.levels:
        counts = ([name, f"{result.levels.count(name):,}"] for name in ratings.levels)
        parts.append(table(["Consensus level", "Recordings"], counts))
    if len(ratings) > len(ratings.ids):
        parts += [
            *_raters(ratings, result, statistics, shown, odd),
            heading("Correlations between raters"),
            paragraph("Over the recordings that both rated. Blank where they share fewer than five."),
            rater_plots.correlations(ratings, shown),
            *_least_certain(ratings, result),
        ]
    else:
        parts.append(paragraph("No recording has two ratings, so the raters cannot be compared."))
    made_by = paragraph(f"Made by {consensus_provenance(result.settings if settings is None else settings)}")
    return page("Rater report", [*parts, *_fit(result, sweep), made_by])


def _summary(ratings: Ratings, result: Consensus, source: str) -> Iterator[Html]:
    scale = describe_scale(infer_scale(ratings), ratings.levels)
    facts = f"{counted(len(ratings), 'rating')} on a scale of {scale}. Method: {result.method}."
    yield paragraph(f"{source}: {facts}" if source else facts)
    yield warning_box([*ratings.warnings, *result.warnings])
    yield tiles(
        [
            (f"{len(ratings.ids):,}", "recordings"),
            (f"{len(ratings.raters):,}", "raters"),
            (f"{len(ratings) / len(ratings.ids):.1f}", "ratings a recording"),
            (number(krippendorff_alpha(ratings)), "Krippendorff's alpha"),
            (number(krippendorff_alpha(without_leniency(ratings))), "alpha without leniency"),
        ]
    )
    yield paragraph(
        "Alpha (interval) is 1 when raters agree fully and 0 when they agree by chance. If it is much higher "
        "without leniency, the raters rank recordings alike but use the scale differently."
    )


def _raters(
    ratings: Ratings, result: Consensus, statistics: RaterStatistics, shown: Indexes, odd: Indexes
) -> Iterator[Html]:
    yield heading("Leniency and consistency")
    yield paragraph(
        "Leniency is how many points above the average rater someone scores the same recording. With that "
        "taken out, consistency is their correlation with the mean of the others, and error their RMS "
        "distance from it. The least consistent come first."
    )
    worth = None
    if result.precisions is not None and (usual := np.median(result.precisions)) > 0:
        worth = result.precisions / usual
        yield paragraph(
            "Worth is how much one of their ratings tells, where the median rater's is 1. "
            "Someone who answers at random, or gives everything one score, is near 0."
        )
    yield rater_plots.leniency_and_consistency(ratings, statistics, odd)
    if result.curves is not None:
        yield rater_plots.rater_curves(ratings, result.curves, shown, odd)
    columns = {
        "Ratings": (statistics.counts, ","),
        "Mean": (statistics.means, ".2f"),
        "SD": (statistics.spreads, ".2f"),
        "Leniency": (statistics.leniency, "+z.2f"),
        "Consistency": (statistics.consistency, ".2f"),
        "Error": (statistics.error, ".2f"),
        "Worth": (worth, ".2f"),
        "Fitted weight": (result.weights, ".3f"),
        "Fitted noise": (result.noise, ".2f"),
    }
    known = {name: (values, spec) for name, (values, spec) in columns.items() if values is not None}
    yield sortable_table(
        ["Rater", *known],
        [
            [ratings.raters[rater], *(number(values[rater], spec) for values, spec in known.values())]
            for rater in np.argsort(statistics.consistency, kind="stable")
        ],
    )


def _least_certain(ratings: Ratings, result: Consensus) -> Iterator[Html]:
    yield heading("Recordings most in need of another rating")
    yield paragraph(
        "These have the largest standard error: few ratings, imprecise raters, or more disagreement than "
        "leniency explains. Ask names the most precise raters who have not rated the recording."
    )

    def to_ask(asked: Indexes) -> str:
        worth = np.ones(len(ratings.raters)) if result.precisions is None else result.precisions.copy()
        least = _LEAST_WORTH * np.median(worth)
        worth[asked] = -1
        best = np.argsort(-worth, kind="stable")[:_RATERS_SUGGESTED]
        return ", ".join(ratings.raters[rater] for rater in best if worth[rater] > least) or "a new rater"

    def as_given(score: float) -> str:
        return ratings.level(score) or f"{score:g}"

    rows = []
    for recording in np.argsort(-result.standard_errors, kind="stable")[:_RECORDINGS_LISTED]:
        own = np.flatnonzero(ratings.id_index == recording)
        given = [
            f"{ratings.raters[ratings.rater_index[rating]]}: {as_given(ratings.scores[rating])}"
            for rating in own
        ]
        figures = (
            name_score(result.scores[recording], ratings.levels),
            number(result.standard_errors[recording]),
        )
        rows.append([ratings.ids[recording], *figures, listing(given), to_ask(ratings.rater_index[own])])
    yield table(["Recording", "Consensus", "Standard error", "Ratings", "Ask"], rows, text_columns=(0, 3, 4))


def _fit(result: Consensus, sweep: Sequence[SweepPoint]) -> Iterator[Html]:
    if result.loss_history:
        state = "Converged" if result.converged else "Had not converged"
        yield heading("The fit")
        yield paragraph(f"{state} after {counted(len(result.loss_history), 'epoch')}.")
        yield rater_plots.loss_history(result)
    if sweep:
        yield heading("The factorisation's γ")
        yield rater_plots.sweep(sweep)
        yield table(
            ["Case", "γ", "Mean r with the raters", "Its SD"],
            ([p.case, f"{p.gamma:g}", number(p.mean_r, ".4f"), number(p.std_r, ".4f")] for p in sweep),
        )
