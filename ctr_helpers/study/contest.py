"""Several models' predictions for the same test rows, and the tables that compare them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.data import Log, Split
from ctr_helpers.evaluation import Estimate, auc_estimates, scores

CONSTANT, CEILING = "Constant", "True probability"


@dataclass(frozen=True)
class Contest:
    name: str  # the log's
    log: Log
    split: Split
    resamples: int
    features: str
    test: dict[str, np.ndarray] = field(default_factory=dict)  # model title: (seeds, test rows)
    valid: dict[str, np.ndarray] = field(default_factory=dict)
    attention: dict[str, pd.DataFrame] = field(default_factory=dict)  # mean over seeds
    weights: pd.DataFrame | None = None  # the ensemble's: (seeds, members)

    @property
    def y(self) -> np.ndarray:
        return self.log.y[self.split.test]

    @property
    def users(self) -> np.ndarray | None:
        return None if self.log.users is None else self.log.users[self.split.test]

    @property
    def base_rate(self) -> float:
        return float(self.log.y[self.split.train].mean())

    @property
    def size(self) -> str:
        return f"{len(self.log):,} rows, {len(self.y):,} for testing"

    @cached_property
    def aucs(self) -> dict[str, Estimate]:
        return auc_estimates(self.y, self.test, self.users, self.resamples)

    def with_references(self) -> "Contest":
        """Add the constant predictor and, for a simulated log, the best that any model could do."""
        test = {CONSTANT: np.full((1, len(self.y)), self.base_rate)} | self.test
        if self.log.true_probability is not None:
            test[CEILING] = self.log.true_probability[None, self.split.test]
        return replace(self, test=test)

    def among(self, rows: np.ndarray) -> "Contest":
        """The same contest on a mask of its test rows."""
        split = self.split._replace(test=self.split.test[rows])
        return replace(self, split=split, test={title: p[:, rows] for title, p in self.test.items()})


def with_interval(name: str, estimate: Estimate) -> dict[str, float]:
    return estimate.interval().columns(name)


def leaderboard(contests: Sequence[Contest]) -> pd.DataFrame:
    """Each metric's mean and standard deviation over seeds, and the AUC's interval."""
    rows = []
    for contest in contests:
        for title, by_seed in contest.test.items():
            metrics = pd.DataFrame([scores(contest.y, p, contest.base_rate) for p in by_seed])
            row: dict[str, Any] = {"log": contest.name, "model": title, "seeds": len(by_seed)}
            row |= with_interval("AUC", contest.aucs[title])
            for metric, values in metrics.items():
                row |= {metric: values.mean(), f"{metric} sd": values.std()}
            rows.append(row)
    return pd.DataFrame(rows)


def gains(contests: Sequence[Contest], pairs: Mapping[str, str]) -> pd.DataFrame:
    """The paired gain of each model in `pairs` over the one that it maps to."""
    return pd.DataFrame(
        {"log": contest.name, "model": model, "over": other, "seeds": len(contest.test[model])}
        | with_interval("AUC gain", contest.aucs[model] - contest.aucs[other])
        | with_interval("gain in %", contest.aucs[model].percent_over(contest.aucs[other]))
        for contest in contests
        for model, other in pairs.items()
    )
