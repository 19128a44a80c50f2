"""Named predictions for the same rows, and every way that the project compares them."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.errors import InputError, nearest
from ctr_helpers.evaluation.intervals import FEWEST_USERS, Estimate, Interval, UserBootstrap, ratio_of_sums
from ctr_helpers.evaluation.metrics import FEWEST_CLICKS, row_losses, scores
from ctr_helpers.evaluation.significance import delong


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """`predictions` are (rows,) or (seeds, rows). All share one resampling of users, so gains are paired."""

    y: np.ndarray
    predictions: Mapping[str, np.ndarray]
    users: np.ndarray | None = None
    _: KW_ONLY
    weight: np.ndarray | None = None  # impressions behind each row; `metrics` and `delong` take none
    resamples: int = 300
    seed: int = 0
    base_rate: float | None = None  # the constant that relative log loss is against; default: that of `y`
    titles: Mapping[str, str] = field(default_factory=dict)  # how tables show the names
    _aucs: dict[str, Estimate] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"Comparison of {', '.join(self.predictions)} on {len(self.y):,} rows"

    def __getitem__(self, name: str) -> np.ndarray:
        """(seeds, rows)."""
        if name not in self.predictions:
            raise InputError(f"There are no predictions named {name!r}.{nearest(name, self.predictions)}")
        return np.atleast_2d(self.predictions[name])

    def title(self, name: str) -> str:
        return self.titles.get(name, name)

    def adding(self, predictions: Mapping[str, np.ndarray]) -> "Comparison":
        return replace(self, predictions={**self.predictions, **predictions})

    def among(self, rows: np.ndarray) -> "Comparison":
        """The same predictions on a mask of the rows."""
        users = None if self.users is None else self.users[rows]
        predictions = {name: self[name][:, rows] for name in self.predictions}
        weight = None if self.weight is None else self.weight[rows]
        return replace(self, y=self.y[rows], predictions=predictions, users=users, weight=weight)

    @property
    def counts(self) -> np.ndarray:
        return np.ones(len(self.y)) if self.weight is None else self.weight

    @property
    def has_enough_clicks(self) -> bool:
        """And enough non-clicks, for an AUC to mean anything."""
        return bool(min(self.counts @ self.y, self.counts @ (self.y == 0)) >= FEWEST_CLICKS)

    @property
    def has_enough_users(self) -> bool:
        """For an interval."""
        return len(self.y if self.users is None else pd.unique(self.users)) >= FEWEST_USERS

    @cached_property
    def _bootstrap(self) -> UserBootstrap:
        return UserBootstrap(self.y, self.users, self.resamples, self.seed, self.weight)

    def auc(self, name: str) -> Estimate:
        """NaN where clicks are too few."""
        if not self.has_enough_clicks:
            return Estimate(
                np.full(len(self[name]), np.nan), np.full((len(self[name]), self.resamples), np.nan)
            )
        if name not in self._aucs:
            self._aucs[name] = self._bootstrap.auc(self[name])
        return self._aucs[name]

    def gain(self, name: str, over: str) -> Estimate:
        return self.auc(name) - self.auc(over)

    def percent_gain(self, name: str, over: str) -> Estimate:
        return self.auc(name).percent_over(self.auc(over))

    def accuracy(self, name: str) -> Estimate:
        """The share of rows on the right side of 0.5."""
        return self._bootstrap.mean((self[name] > 0.5) == self.y)

    def log_loss(self, name: str) -> Interval:
        return ratio_of_sums(row_losses(self.y, self[name]).mean(0) * self.counts, self.counts, self.users)

    def calibration(self, name: str) -> Interval:
        """Predicted over observed clicks."""
        return ratio_of_sums(self[name].astype(float).mean(0) * self.counts, self.y * self.counts, self.users)

    def delong(self, name: str, over: str, seed: int = 0) -> tuple[float, float]:
        """One seed's gain in AUC, and DeLong's p-value."""
        gain, _, p = delong(self.y, self[name][seed], self[over][seed])
        return gain, p

    def metrics(self) -> pd.DataFrame:
        """Each metric's mean and standard deviation over seeds, and the AUC's interval."""
        rows = []
        for name in self.predictions:
            by_seed = pd.DataFrame([scores(self.y, p, self.base_rate) for p in self[name]])
            row: dict[str, Any] = {"model": self.title(name), "seeds": len(by_seed)}
            row |= self.auc(name).columns("AUC")
            for metric, values in by_seed.items():
                row |= {metric: values.mean(), f"{metric} sd": values.std()}
            rows.append(row)
        return pd.DataFrame(rows)

    def gains(self, pairs: Mapping[str, str]) -> pd.DataFrame:
        """The paired gain of each name in `pairs` over the one that it maps to."""
        return pd.DataFrame(
            {
                "model": self.title(name),
                "over": self.title(over),
                "seeds": len(self[name]),
                **self.gain(name, over).columns("AUC gain"),
                **self.percent_gain(name, over).columns("gain in %"),
            }
            for name, over in pairs.items()
        )
