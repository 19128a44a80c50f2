"""One fit of the study, in the form that `jobs` caches. Its imports decide which edits refit it."""

import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ctr_helpers.data.splits import Split
from ctr_helpers.training import CTRClassifier, Estimator
from ctr_helpers.training.scoring import score_rows

MAP_ROWS = 5000  # validation rows behind an attention map
LONG_EPOCH = 1_000_000  # rows beyond which an epoch shows its own progress


def fit_and_score(estimator: Estimator, X: pd.DataFrame, y: np.ndarray, split: Split) -> dict[str, Any]:
    """The fitted model, and its probabilities for the validation and test rows. Test labels are not used."""
    started = time.perf_counter()
    model = clone(estimator).set_params(numeric=list(X.select_dtypes("floating")))
    if isinstance(model, CTRClassifier) and len(split.train) > LONG_EPOCH:
        model.verbose = True
    is_training = np.zeros(len(y), bool)  # as weights, which spares a copy of the rows
    is_training[split.train] = True
    model.fit(X, y, sample_weight=is_training, validation=(X.iloc[split.valid], y[split.valid]))
    result = {
        "model": model,
        "valid": score_rows(model, X, split.valid),
        "test": score_rows(model, X, split.test),
    }
    if isinstance(model, CTRClassifier):
        result["validation losses"] = np.array(model.history_)
        if model.attention:
            result |= _attention(model, X.iloc[split.valid[:: -(-len(split.valid) // MAP_ROWS)]])
    return result | {"seconds": time.perf_counter() - started}


def _attention(model: CTRClassifier, X: pd.DataFrame) -> dict[str, Any]:
    """The mean map, and how far single rows' weights lie from the even share."""
    multiples = model.attention_weights(X) * X.shape[1]
    return {
        "attention": model.attention_map(X).loc[X.columns, X.columns].to_numpy(),
        "attention range": np.quantile(multiples, [0.01, 0.99]),
        "attention moved": np.abs(multiples - 1).mean() / 2,  # the total variation distance from uniform
    }
