"""95% intervals that count both the luck of the test users and the luck of the seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats

from ctr_helpers.errors import InputError

FEWEST_USERS = 10  # with fewer, resampling them gives an interval far too narrow, so none is given


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def columns(self, name: str) -> dict[str, float]:
        """The three cells of a tidy table."""
        return {name: self.value, f"{name} low": self.low, f"{name} high": self.high}

    def __format__(self, spec: str) -> str:
        spec = spec or ".4f"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


@dataclass(frozen=True, repr=False)
class Estimate:
    """A statistic for each seed, on the test rows and on resamples of their users.

    Estimates from one bootstrap share their resamples, so `a - b` and `a.percent_over(b)` are paired.
    """

    seeds: np.ndarray  # (seeds,)
    resamples: np.ndarray  # (seeds, resamples)
    bounds: tuple[float, float] = (-np.inf, np.inf)  # of the statistic, and so of its interval

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.seeds - other.seeds, self.resamples - other.resamples)

    @np.errstate(invalid="ignore", divide="ignore")  # a resample of a tiny group may have an AUC of 0
    def percent_over(self, other: "Estimate") -> "Estimate":
        return Estimate(100 * (self.seeds / other.seeds - 1), 100 * (self.resamples / other.resamples - 1))

    def __repr__(self) -> str:
        return f"{self.interval()} over {len(self.seeds)} seed(s)"

    @classmethod
    def pooled(cls, replicates: Sequence["Estimate"]) -> "Estimate":
        """Estimates from different samples, each taking a seed's place."""
        seeds = np.array([replicate.seeds.mean() for replicate in replicates])
        return cls(seeds, np.stack([replicate.resamples.mean(0) for replicate in replicates]))

    @property
    def standard_error(self) -> float:
        """The variance over seeds and that over users add."""
        if np.isnan(self.resamples).all():
            return np.nan
        return float(np.sqrt(self._by_seed + np.nanvar(self.resamples.mean(0), ddof=1)))

    @property
    def _by_seed(self) -> float:
        return self.seeds.var(ddof=1) / len(self.seeds) if len(self.seeds) > 1 else 0.0

    def interval(self) -> Interval:
        """Student's t has Welch's degrees of freedom, as seeds are few."""
        freedom = np.inf
        if self._by_seed > 1e-20:
            freedom = (len(self.seeds) - 1) * (self.standard_error**2 / self._by_seed) ** 2
        if self.seeds.mean() in self.bounds:  # every resample then agrees, which is no certainty
            return _around(self.seeds.mean(), np.nan)
        interval = _around(self.seeds.mean(), stats.t.ppf(0.975, freedom) * self.standard_error)
        return Interval(*np.clip(interval, *self.bounds).tolist())

    def columns(self, name: str) -> dict[str, float]:
        return self.interval().columns(name)


def require_both_classes(y: np.ndarray) -> None:
    if len(y) == 0 or np.min(y) == np.max(y):
        raise InputError(
            "AUC needs clicks and non-clicks, but these rows have only one class. Use more rows."
        )


class UserBootstrap:
    """Resamples of the test users, each drawn with all of their rows."""

    def __init__(
        self,
        y: np.ndarray,
        users: np.ndarray | None,
        resamples: int,
        seed: int,
        weight: np.ndarray | None = None,
    ) -> None:
        require_both_classes(y)
        self.weight = np.ones(len(y), np.float32) if weight is None else weight.astype(np.float32)
        self.click = np.asarray(y) == 1
        self.user = np.arange(len(y)) if users is None else pd.factorize(users, use_na_sentinel=False)[0]
        count, rng = self.user.max() + 1, np.random.default_rng(seed)
        self.times = np.ones((count, 1 + resamples), np.uint8)  # the first column is the test set itself
        for column in range(1, 1 + resamples):
            self.times[:, column] = np.bincount(rng.integers(count, size=count), minlength=count)

    def auc(self, by_seed: np.ndarray) -> Estimate:
        areas = np.stack([_weighted_aucs(self.click, self.weight, p, self.user, self.times) for p in by_seed])
        return self._estimate(areas, (0, 1))

    def mean(self, by_seed: np.ndarray) -> Estimate:
        """Of (seeds, rows) values."""
        totals = np.stack([np.bincount(self.user, values * self.weight) for values in by_seed])
        rows = np.bincount(self.user, self.weight)
        means = np.column_stack([totals @ times / (rows @ times) for times in self.times.T])
        return self._estimate(means, (-np.inf, np.inf))

    def _estimate(self, values: np.ndarray, bounds: tuple[float, float]) -> Estimate:
        if len(self.times) < FEWEST_USERS:
            values[:, 1:] = np.nan
        return Estimate(values[:, 0], values[:, 1:], bounds)


def _weighted_aucs(
    click: np.ndarray, weight: np.ndarray, p: np.ndarray, user: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """The AUC under each column of user weights, from one sort."""
    levels = np.unique(p[click])
    # Odd slots hold the rows that tie with a click's score; even slots, those in between.
    slot = np.searchsorted(levels, p, "left") + np.searchsorted(levels, p, "right")
    shape = (2 * len(levels) + 1, len(times))
    by_class = [sparse.csr_array((weight[rows], (slot[rows], user[rows])), shape) for rows in (click, ~click)]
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
    if len(by_user) < FEWEST_USERS:
        return _around(value, np.nan)
    return _around(value, stats.norm.ppf(0.975) * np.linalg.norm(by_user) / below.sum())


def _around(value: float, margin: float) -> Interval:
    return Interval(float(value), float(value - margin), float(value + margin))
