"""An evaluation's figures as rows of text, for the terminal and for the HTML report."""

import json
import re
from collections.abc import Mapping

from fluentia.core.version import __version__
from fluentia.evaluation.agreement import METRIC_LABELS, Agreement, Estimate
from fluentia.evaluation.run import Evaluation, Group
from fluentia.features.measures import MEASURES
from fluentia.features.study_measures import STUDY_MEASURES
from fluentia.raters.levels import nearest_level
from fluentia.reports.page import number
from fluentia.reports.rater_settings import as_options
from fluentia.scoring.assessment import is_flagged
from fluentia.tables.writing import Value

Rows = list[list[str]]

PREDICTION_COLUMNS = (
    *("id", "file", "speaker", "status", "reason", "score", "interval_low", "interval_high"),
    *("panel_mean", "panel_median", "ratings"),
)
_LAST_COLUMNS = ("flags", "flagged", "warnings", "version", "model", "settings")
_UNITS = {"_per_s$": " a second", "_per_min$": " a minute", "_s$": " in seconds", "_": " "}


def made_by(evaluation: Evaluation) -> str:
    """Such as "Fluentia 0.3.0, model en-2, --language en --min-speech 5"."""
    options = as_options({**evaluation.settings, "resamples": evaluation.resamples, "seed": evaluation.seed})
    return f"Fluentia {__version__}, model {evaluation.model}, {options}"


def column_title(column: str) -> str:
    """A measure in words, since a batch table can be the manifest. Other columns keep their names."""
    if column not in MEASURES and column not in STUDY_MEASURES:
        return column
    for pattern, words in _UNITS.items():
        column = re.sub(pattern, words, column)
    return column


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


def group_rows(column: str, groups: Mapping[str, Group]) -> Rows:
    """The header, then one row a group, against the panel's mean."""
    counts = {
        "Recordings": "recordings",
        "Speakers": "speakers",
        "Unscorable": "unscorable",
        "Flagged": "flagged",
    }
    if any(group.errors for group in groups.values()):
        counts["Errors"] = "errors"
    rows = [[column_title(column), *counts, "Pearson r", "RMSE", "SMD", "DSM", "Raters' own r"]]
    for value, group in groups.items():
        model = (group.model_vs_mean[key] for key in ("pearson", "rmse", "smd"))
        figures = map(shown, (*model, group.dsm, group.raters_vs_mean["pearson"]))
        rows.append([value, *(f"{getattr(group, name):,}" for name in counts.values()), *figures])
    return rows


def prediction_columns(evaluation: Evaluation) -> tuple[str, ...]:
    return (*PREDICTION_COLUMNS, *(("level", "panel_level") if evaluation.levels else ()), *_LAST_COLUMNS)


def prediction_rows(evaluation: Evaluation) -> list[list[Value]]:
    """One row of `prediction_columns` for each rated recording."""
    rows: list[list[Value]] = []
    origin = (__version__, evaluation.model, json.dumps(dict(evaluation.settings), ensure_ascii=False))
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
        flags = prediction.flags
        rows[-1] += [" ".join(flags), is_flagged(flags), " | ".join(prediction.warnings), *origin]
    return rows


def shown(estimate: Estimate) -> str:
    value = number(estimate.value, "z.3f")
    return value if estimate.interval is None else "{} [{:z.2f}, {:z.2f}]".format(value, *estimate.interval)
