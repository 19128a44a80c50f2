"""Score rows of a frame that is too large to copy."""

import numpy as np
import pandas as pd

from ctr_helpers.training.base import Estimator

SCORED_AT_ONCE = 1_000_000


def score_rows(model: Estimator, X: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    parts = np.split(rows, range(SCORED_AT_ONCE, len(rows), SCORED_AT_ONCE))
    return np.concatenate([model.predict_proba(X.iloc[part])[:, 1].astype(np.float32) for part in parts])
