import json
import re
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import zscore

from fluentia.data.matching import match_ratings
from fluentia.data.recording import Corpus, Recording
from fluentia.errors import DataError, UsageError
from fluentia.evaluation.groups import split_by
from fluentia.evaluation.run import Prediction, evaluate, evaluate_predictions
from fluentia.raters import Ratings
from fluentia.reports.evaluation_report import evaluation_report
from fluentia.reports.evaluation_tables import group_rows, prediction_columns, prediction_rows

COUNT = 40
LEVELS = np.arange(COUNT) % 9 + 1.0


def corpus(*, speakers=True):
    recordings = [
        Recording(
            f"{n:03}",
            Path(f"{n:03}.wav"),
            f"s{n // 4}" if speakers else None,
            columns={
                "Group": "<b>child" if n < 20 else "adult",
                "duration": str(n + 1),
                "words_per_s": str(n // 30),
            },
        )
        for n in range(COUNT)
    ]
    return Corpus(Path("list.csv"), tuple(recordings))


def ratings(levels=LEVELS, spread=1, scale=None):
    ids = [f"{n:03}" for n in range(len(levels))]
    return Ratings.from_matrix(levels[:, None] + [-spread, spread], ids=ids, scale=scale)


def predicted(scores):
    return [Prediction("scored", score, (score - 0.5, score + 0.5)) for score in scores.tolist()]


def run(predictions, rated=None, *, speakers=True, **options):
    matched = match_ratings(corpus(speakers=speakers), rated or ratings())
    return evaluate_predictions(matched, predictions, model="m", model_scale=(0, 10), resamples=50, **options)


def test_bias_planted_in_one_group_shows_there_only():
    evaluation = run(predicted(LEVELS + (np.arange(COUNT) < 20)), by=["group"])
    groups = evaluation.groups["group"]
    assert {name: group.model_vs_mean["rmse"].value for name, group in groups.items()} == pytest.approx(
        {"<b>child": 1, "adult": 0}
    )
    assert (groups["adult"].speakers, evaluation.interval_coverage, evaluation.warnings) == (5, 0.5, ())


def test_a_groups_differences_are_in_the_whole_samples_deviations():
    """As RSMTool defines them. The second group's own ratings hardly vary."""
    means = np.r_[LEVELS[:20], np.tile([6.0, 6.5], 10)]
    scores = 0.8 * means + (np.arange(COUNT) >= 20) * 2
    group = run(predicted(scores), ratings(means), by=["group"]).groups["group"]["adult"]
    assert group.model_vs_mean["smd"].value == pytest.approx((scores - means)[20:].mean() / means.std(ddof=1))
    assert group.raters_vs_mean["smd"].value == pytest.approx(2 / np.r_[means - 1, means + 1].std(ddof=1))
    assert group.dsm.value == pytest.approx((zscore(scores, ddof=1) - zscore(means, ddof=1))[20:].mean())


def test_unscorable_and_flagged_recordings_are_counted_by_group_and_are_in_no_figure():
    predictions = predicted(LEVELS)
    predictions[0] = Prediction("scored", 10, (9, 10), flags=("second_voice", "repeated_content"))
    predictions[1] = replace(predictions[1], flags=("second_voice",))
    predictions[2] = Prediction("error", reason="not audio")
    predictions[30:] = [Prediction("unscorable", reason="French", flags=("wrong_language",))] * 10
    evaluation = run(predictions, by=["words_per_s"])
    document = json.loads(json.dumps(evaluation.to_dict(), allow_nan=False))
    counts = itemgetter("recordings", "unscorable", "flagged", "errors")
    groups = document["groups"]["words_per_s"]
    assert [counts(part) for part in (groups["0"], groups["1"], document)] == [
        (28, 0, 1, 1),
        (0, 10, 0, 0),
        (40, 10, 1, 1),
    ]
    assert (document["scored"], document["interval_coverage"]) == (29, 1)
    assert [part["model_vs_mean"]["rmse"]["value"] for part in (document["overall"], *groups.values())] == [
        0,
        0,
        None,
    ]
    assert document["excluded"][0] == {"id": "000", "status": "flagged", "reason": "one phrase over again"}
    header, _, row = group_rows("words_per_s", evaluation.groups["words_per_s"])
    assert (header[0], row[header.index("Unscorable")]) == ("words a second", "10")
    with pytest.raises(DataError, match=r"every scored recording is flagged.*000 \(one phrase"):
        run([predictions[0]] * COUNT)


def test_everything_left_out_is_listed_with_its_reason():
    predictions = predicted(LEVELS[:-1])
    predictions[:2] = [Prediction("error", reason="not audio"), Prediction("unscorable", reason="no speech")]
    rated = Ratings.from_rows([*((f"{n:03}", "r", LEVELS[n]) for n in range(COUNT - 1)), ("ghost", "r", 5)])
    evaluation = run(predictions, rated)
    document = json.loads(json.dumps(evaluation.to_dict(), allow_nan=False))
    assert [(row["id"], row["status"]) for row in document["excluded"]] == [
        ("000", "error"),
        ("001", "unscorable"),
        ("ghost", "no audio"),
        ("039", "no ratings"),
    ]
    assert document["excluded"][1]["reason"] == "no speech"
    assert document["scored_share"] == 37 / 39
    assert document["overall"]["model_vs_median"]["rmse"]["value"] == 0
    rows = [
        dict(zip(prediction_columns(evaluation), row, strict=True)) for row in prediction_rows(evaluation)
    ]
    assert [(row["score"], row["panel_mean"]) for row in rows[1:3]] == [(None, 2), (3, 3)]


def test_other_scale_is_mapped_with_a_warning():
    evaluation = run(predicted(LEVELS), ratings(1 + 0.4 * LEVELS, spread=0.25))
    assert evaluation.scale == (1, 5)
    assert evaluation.overall.model_vs_mean["rmse"].value == pytest.approx(0, abs=1e-9)
    assert evaluation.outcomes[0].prediction.interval == pytest.approx((1.2, 1.6))
    assert "from 0 to 10 and the ratings run from 1 to 5" in evaluation.warnings[0]


def test_ratings_that_only_miss_the_ends_or_are_declared_are_not_mapped():
    ids = [f"{n:03}" for n in range(COUNT)]
    one_to_nine = Ratings.from_matrix(np.repeat(LEVELS[:, None], 3, axis=1), ids=ids)
    for rated in (one_to_nine, ratings(1 + 0.4 * LEVELS, spread=0.25, scale=(0, 10))):
        evaluation = run(predicted(LEVELS), rated)
        assert (evaluation.scale, evaluation.warnings) == ((0, 10), ())


def test_speakers_seen_in_training_or_unknown_are_warned_of():
    evaluation = run(predicted(LEVELS), was_trained_on={"s3", "other"}.__contains__)
    assert evaluation.training_speakers == ("s3",)
    assert "training set had 1 speaker of the same name: s3" in evaluation.warnings[0]
    assert "no speaker is known for 40 recordings" in run(predicted(LEVELS), speakers=False).warnings[0]


def test_nothing_scored_is_an_error():
    with pytest.raises(DataError, match=r"no recording could be scored: 000 \(no speech\)"):
        run([Prediction("unscorable", reason="no speech")] * COUNT)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"by": ["l1"]}, "Its columns: Group, duration"), ({"use_text": True}, "no prompts")],
)
def test_wrong_options_fail_before_a_model_is_loaded(options, message):
    with pytest.raises(UsageError, match=message):
        evaluate(corpus(), ratings(), model="no such folder", **options)


def test_groups_of_numbers_labels_and_blanks():
    def split(column, cells):
        return split_by([Recording(str(n), Path(), columns={column: c}) for n, c in enumerate(cells)], column)

    assert list(split_by(corpus().recordings, "duration")) == ["1 to 10", "11 to 20", "21 to 30", "31 to 40"]
    assert list(split("age", ["10", "9", "9.0", "NA"]).items()) == [
        ("9", [1, 2]),
        ("10", [0]),
        ("(no value)", [3]),
    ]
    assert split("gender", ["F", "m", "f"]) == {"F": [0, 2], "m": [1]}
    assert split("gender", ["", ""]) == {"(no value)": [0, 1]}
    assert len(split("school_id", [f"{n:02}" for n in range(20)])) == 20


@pytest.mark.filterwarnings("error")
def test_report_shows_the_figures_and_keeps_names_as_text():
    predictions = predicted(LEVELS)
    predictions[0] = Prediction("error", reason="<script> is not audio")
    predictions[1] = replace(predictions[1], flags=("too_short",))
    for at in (2, 3):
        predictions[at] = replace(predictions[at], warnings=(f"{at} s of <i>sound had no words.",))
    predictions[30:] = [Prediction("unscorable", reason="no speech")] * 10
    html = evaluation_report(run(predictions, by=["group", "words_per_s"], settings={"min_speech": 5.0}))
    html = re.sub('<script type="module">// Sorts.*?</script>', "", html, flags=re.DOTALL)
    for expected in (
        *("1.000 [1.00, 1.00]", "72.5%", "&lt;b&gt;child", "&lt;script&gt; is not audio"),
        *("left out 1 flagged attempt: 001 (too short)", "2 s of &lt;i&gt;sound", "002, 003"),
        "model m, --min-speech 5 --resamples 50",
    ):
        assert expected in html
    assert not re.search("too_short|words_per_s", html)
    assert "<script" not in html
    assert html.count("<img") == 6
