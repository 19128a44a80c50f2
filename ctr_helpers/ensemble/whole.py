"""Fit any model on every row given, so that none is handicapped by a validation part."""

from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.ensemble.auto import AutoClassifier
from ctr_helpers.ensemble.catalogue import make_model
from ctr_helpers.ensemble.stack import StackClassifier
from ctr_helpers.training import Estimator
from ctr_helpers.training.scoring import score_rows


def fit_on_all(
    model: str, settings: dict[str, Any], X: pd.DataFrame, y: np.ndarray, periods: np.ndarray | None = None
) -> Estimator:
    """Pass `periods` for a model that will score later rows: `auto` then calibrates on the latest."""
    estimator = make_model(model, **{"numeric": list(X.select_dtypes("floating"))} | settings)
    if isinstance(estimator, AutoClassifier):
        return estimator.fit(X, y, periods=periods)  # its folds use every row
    if isinstance(estimator, StackClassifier):
        return estimator.fit(X, y)  # it cannot do without validation rows
    return estimator.fit(X, y).refit(X, y)


def score_after_fit_on_all(
    model: str,
    settings: dict[str, Any],
    X: pd.DataFrame,
    y: np.ndarray,
    periods: np.ndarray | None,
    seen: np.ndarray,
    test: np.ndarray,
) -> dict[str, np.ndarray]:
    """The form that `jobs` caches."""
    estimator = fit_on_all(model, settings, X.iloc[seen], y[seen], None if periods is None else periods[seen])
    return {"test": score_rows(estimator, X, test)}
