"""Level 1 of a stack: XGBoost, tuned by cross-validation on the training rows, and its SHAP values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xgboost

from ctr_helpers.evaluation.attribution import tree_shap

MAX_TREES, PATIENCE = 500, 15
# Offered every column, trees split on the probabilities, and a feature that the base models have learned gets
# no more credit than noise. Parallel trees average out the luck of the columns drawn.
EXPLAINED = {"colsample_bynode": 1 / 3, "num_parallel_tree": 3}


def tune(
    X: np.ndarray, y: np.ndarray, fold: np.ndarray, grid: Sequence[tuple[int, float]], **fixed: Any
) -> dict[str, Any]:
    """The depth, learning rate and number of trees with the lowest cross-validated log loss."""
    folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
    matrix, trials = xgboost.DMatrix(X, y), []
    for depth, rate in grid:
        params = fixed | {"objective": "binary:logistic", "max_depth": depth, "learning_rate": rate}
        curve: Any = xgboost.cv(params, matrix, MAX_TREES, folds=folds, early_stopping_rounds=PATIENCE)
        trials.append((curve["test-logloss-mean"].min(), {"params": params, "num_boost_round": len(curve)}))
    return min(trials, key=lambda trial: trial[0])[1]


def fit_meta(
    X: np.ndarray,
    y: np.ndarray,
    fold: np.ndarray,
    grid: Sequence[tuple[int, float]],
    seed: int,
    X_test: np.ndarray,
) -> dict[str, Any]:
    chosen = tune(X, y, fold, grid, seed=seed)
    return {
        "test": xgboost.train(dtrain=xgboost.DMatrix(X, y), **chosen).inplace_predict(X_test),
        "depth": chosen["params"]["max_depth"],
        "learning rate": chosen["params"]["learning_rate"],
        "trees": chosen["num_boost_round"],
    }


def explain_meta(
    X: np.ndarray,
    y: np.ndarray,
    fold: np.ndarray,
    grid: Sequence[tuple[int, float]],
    seed: int,
    rows: np.ndarray,
    example: np.ndarray,
) -> dict[str, Any]:
    """SHAP values of the training `rows` and of `example`; and importances with each fold left out."""
    chosen = tune(X, y, fold, grid, seed=seed, **EXPLAINED)
    booster = xgboost.train(dtrain=xgboost.DMatrix(X, y), **chosen)
    values, base = tree_shap(booster, np.vstack([X[rows], example]))
    by_fold = []
    for k in np.unique(fold):
        booster = xgboost.train(dtrain=xgboost.DMatrix(X[fold != k], y[fold != k]), **chosen)
        by_fold.append(abs(tree_shap(booster, X[rows[fold[rows] == k]])[0]).mean(0))
    return {"values": values[:-1], "example": values[-1], "base": base, "by_fold": np.stack(by_fold)}
