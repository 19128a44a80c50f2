"""Level 0 of a stack: the base models of one fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ctr_helpers.data.encode import Encoded, Encoder
from ctr_helpers.ensemble.catalogue import make_model
from ctr_helpers.ensemble.resampling import Resampling, encoder_of, resample
from ctr_helpers.training import CTRClassifier
from ctr_helpers.training.examples import Examples


@dataclass(frozen=True, eq=False)
class Parts:
    """All that a stack may see. The test rows' labels are not here."""

    X: pd.DataFrame
    y: np.ndarray
    X_valid: pd.DataFrame
    y_valid: np.ndarray
    X_test: pd.DataFrame

    @classmethod
    def of(cls, X: pd.DataFrame, y: np.ndarray, split: Sequence[np.ndarray]) -> Self:
        train, valid, test = split
        return cls(X.iloc[train], y[train], X.iloc[valid], y[valid], X.iloc[test])

    def keep(self, features: Sequence[str]) -> Self:
        """In the log's own order, so that two rankings with the same features share their fits."""
        names = sorted(features, key=self.X.columns.get_loc)
        return replace(self, X=self.X[names], X_valid=self.X_valid[names], X_test=self.X_test[names])

    def also_scoring(self, rows: pd.DataFrame) -> Self:
        """With `rows` after the test rows."""
        categories = dict.fromkeys(rows.select_dtypes(exclude="floating"), "category")
        return replace(self, X_test=pd.concat([self.X_test, rows], ignore_index=True).astype(categories))


def fit_fold(
    parts: Parts,
    held_out: np.ndarray,
    models: Mapping[str, Mapping[str, Any]],
    resampling: Resampling,
    seed: int,
) -> dict[str, np.ndarray]:
    """Train on the training rows outside the mask `held_out`, resampled; stop on the validation rows.

    Returns (rows, models) probabilities for the held-out, validation and test rows.
    """
    X, y = resample(parts.X[~held_out], parts.y[~held_out], resampling, seed)
    # Weighted to the training click rate, or log loss would stop a resampled model for its prior alone.
    weight = (np.bincount(y) / len(y) / np.bincount(parts.y_valid) * len(parts.y_valid))[parts.y_valid]
    frames = [X, parts.X[held_out], parts.X_valid, parts.X_test]

    @cache
    def encode(min_count: int) -> tuple[Encoder, list[Encoded]]:
        encoder = encoder_of(X, min_count)
        rows = encoder.transform(pd.concat(frames))
        return encoder, [rows[start:end] for start, end in pairwise(np.cumsum([0, *map(len, frames)]))]

    columns = []
    for name, settings in models.items():
        model = make_model(name, **{**settings, "random_state": seed})
        if isinstance(model, CTRClassifier):
            model.stop_on = "auc"  # its probabilities are recalibrated, so only their order counts
        model.check_settings()
        encoder, (train, held, valid, test) = encode(model.min_count)
        model._fit_encoded(encoder, Examples.of(train, y), Examples(valid, parts.y_valid, weight))
        logits = {"train": model.logits(held), "valid": model.logits(valid), "test": model.logits(test)}
        platt = make_pipeline(StandardScaler(), LogisticRegression())
        platt.fit(logits["valid"][:, None], parts.y_valid)
        recalibrated = {part: platt.predict_proba(z[:, None])[:, 1] for part, z in logits.items()}
        columns.append(recalibrated | {"uncorrected": expit(logits["test"].astype(float))})
    balance = np.stack([np.bincount(parts.y[~held_out]), np.bincount(y)])
    return {key: np.column_stack([own[key] for own in columns]) for key in columns[0]} | {"balance": balance}
