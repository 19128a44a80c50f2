"""Level 1 of a stack: XGBoost, tuned by cross-validation on the training rows, and its SHAP values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xgboost

from ctr_helpers.data.encode import Encoder
from ctr_helpers.ensemble.resampling import label_codes
from ctr_helpers.training.trees import to_bytes

Grid = Sequence[tuple[int, float]]  # depths and learning rates
MAX_TREES, PATIENCE = 500, 15
# Offered every column, trees split on the probabilities, and a feature that the base models have learned gets
# no more credit than noise. Parallel trees average out the luck of the columns drawn.
EXPLAINED = {"colsample_bynode": 1 / 3, "num_parallel_tree": 3}


@dataclass(frozen=True, eq=False, repr=False)
class MetaInputs:
    """The probabilities of the base `models`, then the label codes of the raw `features`."""

    models: list[str]
    features: list[str]
    encoder: Encoder

    def __call__(self, probabilities: pd.DataFrame, X: pd.DataFrame) -> np.ndarray:
        codes = label_codes(self.encoder, X[self.features])
        return np.hstack([probabilities[self.models], codes], dtype=np.float32)


def tune(X: np.ndarray, y: np.ndarray, fold: np.ndarray, grid: Grid, **fixed: Any) -> dict[str, Any]:
    """The depth, learning rate and number of trees with the lowest cross-validated log loss."""
    folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
    matrix, trials = xgboost.DMatrix(X, y), []
    for depth, rate in grid:
        params = fixed | {"objective": "binary:logistic", "max_depth": depth, "learning_rate": rate}
        curve: Any = xgboost.cv(params, matrix, MAX_TREES, folds=folds, early_stopping_rounds=PATIENCE)
        trials.append((curve["test-logloss-mean"].min(), {"params": params, "num_boost_round": len(curve)}))
    return min(trials, key=lambda trial: trial[0])[1]


def fit_meta(X: np.ndarray, y: np.ndarray, fold: np.ndarray, grid: Grid, seed: int) -> dict[str, Any]:
    chosen = tune(X, y, fold, grid, seed=seed)
    return {
        "booster": to_bytes(xgboost.train(dtrain=xgboost.DMatrix(X, y), **chosen)),
        "depth": chosen["params"]["max_depth"],
        "learning rate": chosen["params"]["learning_rate"],
        "trees": chosen["num_boost_round"],
    }


def explain_meta(
    X: np.ndarray, y: np.ndarray, fold: np.ndarray, grid: Grid, seed: int, rows: np.ndarray
) -> dict[str, Any]:
    """SHAP values of the training `rows`, and importances with each fold left out."""
    chosen = tune(X, y, fold, grid, seed=seed, **EXPLAINED)
    booster = xgboost.train(dtrain=xgboost.DMatrix(X, y), **chosen)
    values, base = tree_shap(booster, X[rows])
    by_fold = []
    for k in np.unique(fold):
        without = xgboost.train(dtrain=xgboost.DMatrix(X[fold != k], y[fold != k]), **chosen)
        by_fold.append(abs(tree_shap(without, X[rows[fold[rows] == k]])[0]).mean(0))
    return {"booster": to_bytes(booster), "values": values, "base": base, "by_fold": np.stack(by_fold)}


def tree_shap(booster: xgboost.Booster, X: np.ndarray) -> tuple[np.ndarray, float]:
    """Exact TreeSHAP values in log-odds, and the base value. Together they sum to each row's logit."""
    contributions = booster.predict(xgboost.DMatrix(X), pred_contribs=True)
    return contributions[:, :-1], float(contributions[0, -1])
