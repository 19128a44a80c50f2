"""One fit of the study, in the form that `jobs` caches."""

import time
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.ensemble.catalogue import make_model
from ctr_helpers.training import CTRClassifier, Estimator

MAP_ROWS = 5000  # validation rows behind an attention map
LONG_EPOCH = 1_000_000  # rows beyond which an epoch shows its own progress
SCORED_AT_ONCE = 1_000_000


def score_rows(estimator: Estimator, X: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    parts = np.split(rows, range(SCORED_AT_ONCE, len(rows), SCORED_AT_ONCE))
    return np.concatenate([estimator.predict_proba(X.iloc[part])[:, 1].astype(np.float32) for part in parts])


def fit_and_score(
    model: str,
    settings: dict[str, Any],
    X: pd.DataFrame,
    y: np.ndarray,
    train: np.ndarray,
    valid: np.ndarray,
    test: np.ndarray,
) -> dict[str, Any]:
    """Probabilities for the validation and test rows. The test rows' labels are never read."""
    started = time.perf_counter()
    estimator = make_model(model, numeric=list(X.select_dtypes("floating")), **settings)
    if isinstance(estimator, CTRClassifier) and len(train) > LONG_EPOCH:
        estimator.verbose = True
    estimator.fit(X.iloc[train], y[train], validation=(X.iloc[valid], y[valid]))
    result: dict[str, Any] = {
        "valid": score_rows(estimator, X, valid),
        "test": score_rows(estimator, X, test),
    }
    if isinstance(estimator, CTRClassifier) and estimator.attention:
        attention = estimator.attention_map(X.iloc[valid[:: -(-len(valid) // MAP_ROWS)]])
        result["attention"] = attention.loc[X.columns, X.columns].to_numpy()
    return result | {"seconds": time.perf_counter() - started}
