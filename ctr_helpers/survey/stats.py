"""The tests and intervals. Every interval is 95% and every test is two-sided."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, stats

from ctr_helpers.evaluation import Interval, holm

LEVEL = 0.05
Z = stats.norm.isf(LEVEL / 2)
RESAMPLES = 9_999
SMALL_GROUP = 10  # below this, the normal approximation to U is poor
UNDEFINED = Interval(np.nan, np.nan, np.nan)


class Association(NamedTuple):
    chi_square: float
    df: int
    p: float
    test: str


def association(counts: ArrayLike) -> Association:
    """Pearson's chi-square, uncorrected. With an expected count under 5, p is exact or by permutation."""
    table = np.asarray(counts, dtype=int)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return Association(np.nan, 0, np.nan, "none: no variation")
    result = stats.chi2_contingency(table, correction=False)
    p, test = result.pvalue, "chi-square"
    if result.expected_freq.min() < 5 and table.shape == (2, 2):
        p, test = stats.fisher_exact(table).pvalue, "Fisher's exact"
    elif result.expected_freq.min() < 5:
        # Random tables with these margins are what shuffling the group labels gives.
        method = stats.MonteCarloMethod(n_resamples=RESAMPLES, batch=1000, rng=np.random.default_rng(0))
        p, test = stats.chi2_contingency(table, correction=False, method=method).pvalue, "permutation"
    return Association(float(result.statistic), int(result.dof), float(p), test)


def cronbach_alpha(items: pd.DataFrame) -> Interval:
    """Alpha from pairwise covariances, with Feldt's interval at the mean number of people behind one."""
    k, answered = items.shape[1], items.notna().to_numpy(float)
    n = (answered.T @ answered)[np.triu_indices(k, 1)].mean() if k > 1 else 0
    covariance = items.cov().to_numpy() if n > 2 else np.zeros(1)
    if not covariance.sum() > 1e-12:
        return UNDEFINED
    alpha = k / (k - 1) * (1 - np.trace(covariance) / covariance.sum())
    if alpha > 1 + 1e-9:  # with few people and gaps, pairwise covariances can contradict each other
        return UNDEFINED
    low, high = 1 - (1 - alpha) * stats.f.isf([LEVEL / 2, 1 - LEVEL / 2], n - 1, (n - 1) * (k - 1))
    return Interval(alpha, low, high)


def mann_whitney(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """U of the first group and its p: by permutation for a small group, else normal with tie correction."""
    result = stats.mannwhitneyu(first, second, method="asymptotic")
    ranks = stats.rankdata(np.concatenate([first, second]))
    if np.ptp(ranks) == 0:
        return float(result.statistic), 1.0
    if min(len(first), len(second)) >= SMALL_GROUP:
        return float(result.statistic), float(result.pvalue)
    if min(len(first), len(second)) == 1:  # which SciPy will not permute
        distance = np.abs(ranks - ranks.mean())
        return float(result.statistic), float(np.mean(distance >= distance[0 if len(first) == 1 else -1]))
    # SciPy's "exact" method ignores ties; permuting the midranks does not.
    permuted = stats.permutation_test(
        (ranks[: len(first)], ranks[len(first) :]),
        lambda a, _, axis: np.abs(a.mean(axis) - ranks.mean()),
        alternative="greater",
        n_resamples=RESAMPLES,
        batch=500,
        rng=0,
    )
    return float(result.statistic), float(permuted.pvalue)


def rank_biserial(u: float, n_first: int, n_second: int) -> Interval:
    """P(first > second) - P(first < second), with Newcombe's (2006) score interval.

    Unlike a bootstrap or Wald interval, it keeps a width when the groups do not overlap.
    """
    observed = u / (n_first * n_second)
    others = (n_first + n_second) / 2 - 1

    def excess(theta: float) -> float:
        shape = 1 + others * ((1 - theta) / (2 - theta) + theta / (1 + theta))
        return abs(theta - observed) - Z * np.sqrt(theta * (1 - theta) * shape / (n_first * n_second))

    inside = np.clip(observed, 1e-12, 1 - 1e-12)
    low = optimize.brentq(excess, 0, inside) if observed > 0 else 0.0
    high = optimize.brentq(excess, inside, 1) if observed < 1 else 1.0
    return Interval(2 * observed - 1, 2 * low - 1, 2 * high - 1)


def mean_difference(first: np.ndarray, second: np.ndarray) -> Interval:
    """The difference in scale points, with Welch's interval."""
    from statsmodels.stats.weightstats import CompareMeans

    difference = first.mean() - second.mean()
    if min(len(first), len(second)) < 2 or np.ptp(first) == np.ptp(second) == 0:
        return Interval(difference, np.nan, np.nan)
    return Interval(difference, *CompareMeans.from_data(first, second).tconfint_diff(LEVEL, usevar="unequal"))


def holm_where_tested(p: pd.Series) -> pd.Series:
    run = p.dropna()
    return pd.Series(holm(run) if len(run) else [], index=run.index, dtype=float).reindex(p.index)
