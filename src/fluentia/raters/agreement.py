"""How well raters agree, and how each one differs from the rest. Independent of the consensus method."""

from dataclasses import dataclass, replace

import numpy as np

from fluentia.errors import needs_extra
from fluentia.raters.panel import mean_by, others_mean, panel_mean, standardize_by
from fluentia.raters.ratings import Floats, Indexes, Ratings

# One rating's worth of "this rater is average": it fixes the overall level, and tames a rater seen twice.
_LENIENCY_SHRINKAGE = 1.0
_PAIRS_FOR_A_CORRELATION = 5


@dataclass(frozen=True, eq=False)
class RaterStatistics:
    """One entry a rater; NaN where the rater shares too few recordings to tell.

    `leniency` is how many points above the average rater they score the same recording. With leniency
    taken out, `consistency` is their r with the mean of the others, and `error` their RMS distance from it.
    """

    counts: Indexes
    means: Floats
    spreads: Floats
    leniency: Floats
    consistency: Floats
    error: Floats


def rater_statistics(ratings: Ratings) -> RaterStatistics:
    offsets = leniency(ratings)
    adjusted = ratings.scores - offsets[ratings.rater_index]
    others = others_mean(ratings, adjusted)
    shared = ~np.isnan(others)
    rater, own, others = ratings.rater_index[shared], adjusted[shared], others[shared]
    pairs = np.bincount(rater, minlength=len(ratings.raters))

    def average(values: Floats) -> Floats:
        return np.bincount(rater, values, len(pairs)) / np.where(pairs > 0, pairs, np.nan)

    own_z, others_z = standardize_by(rater, own)[0], standardize_by(rater, others)[0]
    defined = (pairs >= _PAIRS_FOR_A_CORRELATION) & (average(own_z**2) > 0) & (average(others_z**2) > 0)
    return RaterStatistics(
        counts=np.bincount(ratings.rater_index),
        means=mean_by(ratings.rater_index, ratings.scores),
        spreads=standardize_by(ratings.rater_index, ratings.scores)[1],
        leniency=np.where(pairs > 0, offsets, np.nan),
        consistency=np.where(defined, average(own_z * others_z), np.nan),
        error=np.sqrt(average((own - others) ** 2)),
    )


def leniency(ratings: Ratings) -> Floats:
    """Each rater's b in score = a(recording) + b(rater), by least squares.

    Unlike a rater's mean, it does not take a weak class for a harsh rater.
    """

    with needs_extra("raters"):
        from scipy.sparse.linalg import LinearOperator, cg

    def normal_equations(offsets: Floats) -> Floats:
        values = offsets[ratings.rater_index]
        centred = values - mean_by(ratings.id_index, values)[ratings.id_index]
        return ratings.sum_by_rater(centred) + _LENIENCY_SHRINKAGE * offsets

    size = len(ratings.raters)
    above_the_panel = ratings.sum_by_rater(ratings.scores - panel_mean(ratings)[ratings.id_index])
    operator = LinearOperator((size, size), normal_equations, dtype=np.float64)
    return np.asarray(cg(operator, above_the_panel, rtol=1e-8, atol=1e-9)[0], dtype=np.float64)


def without_leniency(ratings: Ratings) -> Ratings:
    return replace(ratings, scores=ratings.scores - leniency(ratings)[ratings.rater_index], scale=None)


def krippendorff_alpha(ratings: Ratings) -> float:
    """Krippendorff's alpha for interval data: 1 is full agreement, 0 is chance. NaN if it is undefined."""
    counts = ratings.sum_by_id()[ratings.id_index]
    pairable = counts > 1
    values, counts = ratings.scores[pairable], counts[pairable]
    if not values.size or np.ptp(values) == 0:
        return float("nan")
    within = (values - panel_mean(ratings)[ratings.id_index][pairable]) ** 2
    return float(1 - np.mean(within * counts / (counts - 1)) / values.var(ddof=1))


def pair_correlations(ratings: Ratings, raters: Indexes) -> Floats:
    """Pearson's r between each two of these raters, over the recordings that both rated; NaN if too few."""
    with needs_extra("raters"):
        from scipy.sparse import csr_array

    cells, shape = (ratings.id_index, ratings.rater_index), (len(ratings.ids), len(ratings.raters))
    standard = standardize_by(ratings.rater_index, ratings.scores)[0]
    rated, values, squares = (
        csr_array((standard**power, cells), shape=shape)[:, raters] for power in range(3)
    )
    count = (rated.T @ rated).toarray()
    count[count < _PAIRS_FOR_A_CORRELATION] = np.nan
    mean = (values.T @ rated).toarray() / count
    variance = (squares.T @ rated).toarray() / count - mean**2
    variance[variance < 1e-9] = np.nan
    covariance = (values.T @ values).toarray() / count - mean * mean.T
    return np.asarray(covariance / np.sqrt(variance * variance.T), dtype=np.float64)
