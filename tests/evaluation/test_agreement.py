import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr
from sklearn.metrics import cohen_kappa_score

from fluentia.errors import UsageError
from fluentia.evaluation.agreement import measure_agreement
from fluentia.raters import Ratings


def panel(recordings=200, seed=0):
    random = np.random.default_rng(seed)
    truth = random.normal(6, 1.5, recordings)
    matrix = np.clip(np.round(truth[:, None] + random.normal(0, 1, (recordings, 4))), 0, 10)
    return np.round(np.clip(truth + random.normal(0.3, 0.8, recordings), 0, 10), 1), matrix


def by_the_book(scores, reference):
    first, second = (np.floor(values + 0.5).astype(int) for values in (scores, reference))
    return {
        "pearson": pearsonr(scores, reference).statistic,
        "spearman": spearmanr(scores, reference).statistic,
        "qwk": cohen_kappa_score(first, second, weights="quadratic", labels=range(11)),
        "exact": np.mean(first == second),
        "adjacent": np.mean(np.abs(first - second) <= 1),
        "rmse": np.sqrt(np.mean((scores - reference) ** 2)),
        "smd": (scores.mean() - reference.mean()) / reference.std(ddof=1),
    }


def values(estimates):
    return {name: estimate.value for name, estimate in estimates.items()}


def test_model_metrics_equal_scipy_and_scikit_learn():
    predictions, matrix = panel()
    matrix[::3, 1:3] = np.nan
    found = measure_agreement(predictions, Ratings.from_matrix(matrix), resamples=0)
    assert values(found.model_vs_mean) == pytest.approx(by_the_book(predictions, np.nanmean(matrix, axis=1)))
    assert values(found.model_vs_median) == pytest.approx(
        by_the_book(predictions, np.nanmedian(matrix, axis=1))
    )


def test_each_rater_is_set_against_the_others():
    predictions, matrix = panel()
    found = measure_agreement(predictions, Ratings.from_matrix(matrix), resamples=0)
    for estimates, average in ((found.raters_vs_mean, np.mean), (found.raters_vs_median, np.median)):
        each = [by_the_book(matrix[:, j], average(np.delete(matrix, j, axis=1), axis=1)) for j in range(4)]
        assert values(estimates) == pytest.approx({k: np.mean([abs(m[k]) for m in each]) for k in each[0]})


def test_intervals_equal_those_from_really_resampling_speakers():
    predictions, matrix = panel(120)
    speakers = np.arange(120) // 6
    found = measure_agreement(
        predictions, Ratings.from_matrix(matrix), speakers=list(speakers), resamples=50, seed=3
    )
    draws = np.random.default_rng(3).multinomial(20, np.full(20, 1 / 20), 50)
    samples = [np.repeat(np.arange(120), draw[speakers]) for draw in draws]
    resampled = [by_the_book(predictions[rows], matrix[rows].mean(axis=1)) for rows in samples]
    for name, estimate in found.model_vs_mean.items():
        assert estimate.interval == pytest.approx(np.quantile([m[name] for m in resampled], [0.025, 0.975]))


def test_repeats_of_a_speaker_do_not_narrow_the_interval():
    predictions, matrix = (np.repeat(part, 16, axis=0) for part in panel(30))
    known, unknown = (
        np.ptp(
            measure_agreement(predictions, Ratings.from_matrix(matrix), speakers=s)
            .model_vs_mean["rmse"]
            .interval
        )
        for s in (list(np.arange(480) // 16), None)
    )
    assert known / unknown == pytest.approx(4, rel=0.2)


def test_prmse_finds_the_planted_share_of_true_variance():
    random = np.random.default_rng(0)
    truth = random.normal(0, 2, 20_000)
    predictions = truth + random.normal(0, 1, len(truth))
    matrix = truth[:, None] + random.normal(0, 1.5, (len(truth), 3))
    lenient = measure_agreement(predictions, Ratings.from_matrix(matrix + np.array([-2, 0, 2])), resamples=0)
    assert lenient.prmse_without_leniency.value == pytest.approx(0.75, abs=0.015)
    assert lenient.prmse.value > 1
    matrix[::2, 1:] = np.nan
    uneven = measure_agreement(predictions, Ratings.from_matrix(matrix), resamples=0)
    assert uneven.prmse.value == pytest.approx(0.75, abs=0.015)


def test_half_points_are_classes_of_their_own():
    found = measure_agreement([1.6, 2.4, 4.0], Ratings.from_matrix([[1.5], [2.0], [3.0]])).model_vs_mean
    assert (found["exact"].value, found["adjacent"].value) == pytest.approx((1 / 3, 2 / 3))


@pytest.mark.filterwarnings("error")
def test_what_is_undefined_is_none():
    found = measure_agreement([0.1] * 6, Ratings.from_matrix([[1], [2], [3]] * 2), speakers=list("aabbcc"))
    undefined = (
        found.model_vs_mean["pearson"],
        found.model_vs_mean["spearman"],
        found.raters_vs_mean["rmse"],
    )
    assert [estimate.value for estimate in (*undefined, found.prmse)] == [None] * 4
    assert found.krippendorff_alpha is None
    assert found.model_vs_mean["rmse"].value > 0
    assert found.model_vs_mean["rmse"].interval is None


@pytest.mark.parametrize("predictions", [[1], [1, np.nan]])
def test_predictions_must_fit_the_ratings(predictions):
    with pytest.raises(UsageError):
        measure_agreement(predictions, Ratings.from_matrix([[1], [2]]))
