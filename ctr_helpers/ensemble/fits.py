"""One fit of the study, in the form that `jobs` caches."""

import time
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.ensemble.catalogue import make_model
from ctr_helpers.training import CTRClassifier

MAP_ROWS = 5000  # validation rows behind an attention map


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
    estimator.fit(X.iloc[train], y[train], validation=(X.iloc[valid], y[valid]))
    result: dict[str, Any] = {
        part: estimator.predict_proba(X.iloc[rows])[:, 1].astype(np.float32)
        for part, rows in (("valid", valid), ("test", test))
    }
    if isinstance(estimator, CTRClassifier) and estimator.attention:
        attention = estimator.attention_map(X.iloc[valid[:: -(-len(valid) // MAP_ROWS)]])
        result["attention"] = attention.loc[X.columns, X.columns].to_numpy()
    return result | {"seconds": time.perf_counter() - started}
