"""Fit any model on every row given, so that none is handicapped by a validation part."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ctr_helpers.data.encode import Encoder
from ctr_helpers.ensemble.auto import AutoClassifier
from ctr_helpers.ensemble.stack import StackClassifier
from ctr_helpers.ensemble.validation import folds
from ctr_helpers.errors import InputError
from ctr_helpers.training.base import Estimator
from ctr_helpers.training.examples import Examples
from ctr_helpers.training.hierarchical import HierarchicalClassifier
from ctr_helpers.training.linear import LinearClassifier
from ctr_helpers.training.scoring import score_rows
from ctr_helpers.training.setting import Setting
from ctr_helpers.training.trees import TreeClassifier

FOLDS = 5
EXPANDED_ROWS = 500_000


def fit_on_all(
    estimator: Estimator,
    X: pd.DataFrame,
    y: np.ndarray,
    *,
    weight: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    periods: np.ndarray | None = None,
) -> Estimator:
    """A fitted copy. `auto` and `hierarchical` use `groups`, and `periods` if they will score later rows."""
    estimator = clone(estimator)
    if estimator.numeric is None:
        estimator.set_params(numeric=list(X.select_dtypes("floating")))
    if isinstance(estimator, AutoClassifier | HierarchicalClassifier):
        return estimator.fit(X, y, weight, groups=groups, periods=periods)
    if weight is not None:
        return _fit_counts(estimator, X, y, weight, groups)
    estimator.fit(X, y)
    return estimator if isinstance(estimator, StackClassifier) else estimator.refit(X, y)


def _fit_counts(
    estimator: Estimator, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, groups: np.ndarray | None
) -> Estimator:
    # A row of counts is a click and a non-click, which a random validation part would tear apart.
    examples = Examples(Encoder.fit(X, estimator.numeric).transform(X), y, weight)
    fold = next(folds(examples, Setting(groups), FOLDS, estimator._seed()), None)
    if fold is None:
        raise InputError(
            "too few rows have clicks to hold some out for validation. Use --model hierarchical."
        )
    copies = np.ones(len(y), int)
    if not isinstance(estimator, LinearClassifier | TreeClassifier):  # a network learns by the step
        copies = np.ceil(weight / max(1, weight.sum() / EXPANDED_ROWS)).astype(int)

    def part(rows: np.ndarray) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        rows = np.repeat(rows, copies[rows])
        return X.iloc[rows], y[rows], weight[rows] / copies[rows]

    estimator.fit(*part(fold.train), validation=part(fold.valid))
    return estimator if isinstance(estimator, StackClassifier) else estimator.refit(*part(np.arange(len(y))))


def score_after_fit_on_all(
    estimator: Estimator,
    X: pd.DataFrame,
    y: np.ndarray,
    seen: np.ndarray,
    test: np.ndarray,
    groups: np.ndarray | None = None,
    periods: np.ndarray | None = None,
) -> dict[str, Any]:
    """The form that `jobs` caches."""
    groups, periods = (None if values is None else values[seen] for values in (groups, periods))
    model = fit_on_all(estimator, X.iloc[seen], y[seen], groups=groups, periods=periods)
    return {"test": score_rows(model, X, test)}
