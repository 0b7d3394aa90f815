"""An evaluation's figures as rows of text, for the terminal and for the HTML report."""

from collections.abc import Mapping

from fluentia.evaluation.agreement import METRIC_LABELS, Agreement, Estimate
from fluentia.evaluation.run import Evaluation
from fluentia.raters.levels import nearest_level
from fluentia.reports.page import number
from fluentia.tables.writing import Value

Rows = list[list[str]]

PREDICTION_COLUMNS = (
    *("id", "file", "speaker", "status", "reason", "score", "interval_low", "interval_high"),
    *("panel_mean", "panel_median", "ratings"),
)


def overall_rows(agreement: Agreement) -> Rows:
    """The header, then one row a metric."""
    columns = {
        "Model vs panel mean": agreement.model_vs_mean,
        "Model vs panel median": agreement.model_vs_median,
        "Rater vs others' mean": agreement.raters_vs_mean,
        "Rater vs others' median": agreement.raters_vs_median,
    }
    return [
        ["", *columns],
        *(
            [name, *(shown(column[key]) for column in columns.values())]
            for key, name in METRIC_LABELS.items()
        ),
        ["PRMSE", shown(agreement.prmse), "", "", ""],
        ["PRMSE without leniency", shown(agreement.prmse_without_leniency), "", "", ""],
    ]


def group_rows(column: str, groups: Mapping[str, Agreement]) -> Rows:
    """The header, then one row a group, against the panel's mean."""
    rows = [[column, "Recordings", "Speakers", "Pearson r", "RMSE", "SMD", "Raters' own r"]]
    for value, agreement in groups.items():
        model = (shown(agreement.model_vs_mean[key]) for key in ("pearson", "rmse", "smd"))
        counts = (f"{agreement.recordings:,}", f"{agreement.speakers:,}")
        rows.append([value, *counts, *model, shown(agreement.raters_vs_mean["pearson"])])
    return rows


def prediction_columns(evaluation: Evaluation) -> tuple[str, ...]:
    return (*PREDICTION_COLUMNS, "level", "panel_level") if evaluation.levels else PREDICTION_COLUMNS


def prediction_rows(evaluation: Evaluation) -> list[list[Value]]:
    """One row of `prediction_columns` for each rated recording."""
    rows: list[list[Value]] = []
    for outcome in evaluation.outcomes:
        recording, prediction = outcome.recording, outcome.prediction
        names = (recording.id, str(recording.path), recording.speaker, prediction.status, prediction.reason)
        scores = (
            prediction.score,
            *(prediction.interval or (None, None)),
            outcome.panel_mean,
            outcome.panel_median,
        )
        rows.append([*names, *(None if s is None else round(s, 6) for s in scores), outcome.rating_count])
        if levels := evaluation.levels:
            # A score that was only stretched onto the scale of levels is not a level.
            own, score = evaluation.model_levels, prediction.score
            level = nearest_level(score, own) if own and score is not None else None
            rows[-1] += [level, nearest_level(outcome.panel_mean, levels)]
    return rows


def shown(estimate: Estimate) -> str:
    value = number(estimate.value, "z.3f")
    return value if estimate.interval is None else "{} [{:z.2f}, {:z.2f}]".format(value, *estimate.interval)
