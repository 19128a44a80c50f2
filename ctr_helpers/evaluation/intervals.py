"""95% intervals that count both the luck of the test users and the luck of the seed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats

from ctr_helpers.errors import InputError


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def columns(self, name: str) -> dict[str, float]:
        """The three cells of a tidy table."""
        return {name: self.value, f"{name} low": self.low, f"{name} high": self.high}


@dataclass(frozen=True)
class Estimate:
    """A statistic for each seed, on the test rows and on resamples of their users.

    Estimates from one call share their resamples, so `a - b` and `a.percent_over(b)` are paired.
    """

    seeds: np.ndarray  # (seeds,)
    resamples: np.ndarray  # (seeds, resamples)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.seeds - other.seeds, self.resamples - other.resamples)

    @np.errstate(invalid="ignore", divide="ignore")  # a resample of a tiny group may have an AUC of 0
    def percent_over(self, other: "Estimate") -> "Estimate":
        return Estimate(100 * (self.seeds / other.seeds - 1), 100 * (self.resamples / other.resamples - 1))

    def interval(self) -> Interval:
        """The two variances add. Student's t has Welch's degrees of freedom, as seeds are few."""
        count, value = len(self.seeds), float(self.seeds.mean())
        by_seed = self.seeds.var(ddof=1) / count if count > 1 else 0.0
        variance = by_seed + np.nanvar(self.resamples.mean(0), ddof=1)
        freedom = (count - 1) * (variance / by_seed) ** 2 if by_seed > 1e-20 else np.inf
        return _around(value, stats.t.ppf(0.975, freedom) * np.sqrt(variance))


def require_both_classes(y: np.ndarray) -> None:
    if len(y) == 0 or np.min(y) == np.max(y):
        raise InputError(
            "AUC needs clicks and non-clicks, but these rows have only one class. Use more rows."
        )


def auc_estimates(
    y: np.ndarray,
    predictions: Mapping[str, np.ndarray],
    users: np.ndarray | None = None,
    resamples: int = 300,
    seed: int = 0,
) -> dict[str, Estimate]:
    """Each model's AUC, from its (seeds, rows) or (rows,) predictions. Users are resampled whole."""
    require_both_classes(y)
    click = np.asarray(y) == 1
    user = np.arange(len(y)) if users is None else pd.factorize(users, use_na_sentinel=False)[0]
    count, rng = user.max() + 1, np.random.default_rng(seed)
    times = np.ones((count, 1 + resamples), np.uint8)  # the first column is the test set itself
    for column in range(1, 1 + resamples):
        times[:, column] = np.bincount(rng.integers(count, size=count), minlength=count)
    estimates = {}
    for name, by_seed in predictions.items():
        areas = np.stack([_weighted_aucs(click, p, user, times) for p in np.atleast_2d(by_seed)])
        estimates[name] = Estimate(areas[:, 0], areas[:, 1:])
    return estimates


def _weighted_aucs(click: np.ndarray, p: np.ndarray, user: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The AUC under each column of user weights, from one sort."""
    levels = np.unique(p[click])
    # Odd slots hold the rows that tie with a click's score; even slots, those in between.
    slot = np.searchsorted(levels, p, "left") + np.searchsorted(levels, p, "right")
    shape = (2 * len(levels) + 1, len(times))
    by_class = [
        sparse.csr_array((np.ones(rows.sum(), np.float32), (slot[rows], user[rows])), shape)
        for rows in (click, ~click)
    ]
    areas = []
    for start in range(0, times.shape[1], 32):  # in blocks, to bound memory
        weights = times[:, start : start + 32].astype(np.float32)
        clicks, others = ((counts @ weights).astype(float) for counts in by_class)
        ordered = (clicks * (others.cumsum(0) - others / 2)).sum(0)
        with np.errstate(invalid="ignore"):  # a resample may draw no click
            areas.append(ordered / (clicks.sum(0) * others.sum(0)))
    return np.concatenate(areas)


def mean_interval(values: np.ndarray | pd.Series) -> Interval:
    """Student's interval for the mean of independent values. Missing ones are left out."""
    values = pd.Series(values, dtype=float).dropna()
    return _around(values.mean(), stats.t.ppf(0.975, len(values) - 1) * values.sem())


def proportion(count: int, total: int) -> Interval:
    """With Wilson's interval."""
    if total == 0:
        return Interval(np.nan, np.nan, np.nan)
    return Interval(count / total, *stats.binomtest(count, total).proportion_ci(method="wilson"))


def ratio_of_sums(above: np.ndarray, below: np.ndarray, users: np.ndarray | None = None) -> Interval:
    """Such as predicted over observed clicks. By the delta method, with a user's rows as one unit."""
    value = above.sum() / below.sum()
    gaps = above - value * below
    by_user = gaps if users is None else np.bincount(pd.factorize(users)[0], gaps)
    return _around(value, stats.norm.ppf(0.975) * np.linalg.norm(by_user) / below.sum())


def _around(value: float, margin: float) -> Interval:
    return Interval(float(value), float(value - margin), float(value + margin))
