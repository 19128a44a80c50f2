"""Level 0 of a stack: the base models of one fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from ctr_helpers.data.encode import Encoded, Encoder
from ctr_helpers.ensemble.resampling import Resampling, encoder_of, resample
from ctr_helpers.training import Estimator
from ctr_helpers.training.examples import Examples

UNCHANGED = np.array([1.0, 0.0])  # the slope and shift that recalibrate nothing


@dataclass(frozen=True, eq=False, repr=False)
class Parts:
    """All that a stack may see. The test rows' labels are not here."""

    X: pd.DataFrame
    y: np.ndarray
    X_valid: pd.DataFrame
    y_valid: np.ndarray
    X_test: pd.DataFrame

    def __repr__(self) -> str:
        return (
            f"{self.X.shape[1]} features; {len(self.X):,} training, {len(self.X_valid):,} validation"
            f" and {len(self.X_test):,} test rows"
        )

    @classmethod
    def of(cls, X: pd.DataFrame, y: np.ndarray, split: Sequence[np.ndarray]) -> Self:
        train, valid, test = split
        return cls(X.iloc[train], y[train], X.iloc[valid], y[valid], X.iloc[test])

    def keep(self, features: Sequence[str]) -> Self:
        """In the log's own order, so that two rankings with the same features share their fits."""
        names = sorted(features, key=self.X.columns.get_loc)
        return replace(self, X=self.X[names], X_valid=self.X_valid[names], X_test=self.X_test[names])

    def resampled(self, method: Resampling, seed: int) -> Self:
        X, y = resample(self.X, self.y, method, seed)
        return replace(self, X=X, y=y)


@dataclass(frozen=True, eq=False, repr=False)
class Members:
    """The base models' probabilities, a column each: out of fold for training rows, else the folds' mean."""

    train: pd.DataFrame
    valid: pd.DataFrame
    test: pd.DataFrame

    def __repr__(self) -> str:
        return f"Probabilities of {', '.join(self.test)}: see .train, .valid and .test"

    @classmethod
    def gather(
        cls, fits: Sequence[Mapping[str, Any]], fold: np.ndarray, titles: list[str], corrected: bool
    ) -> Self:
        def probabilities(fit: Mapping[str, Any], part: str) -> np.ndarray:
            return expit(recalibrate(fit[part], fit["calibration"] if corrected else UNCHANGED))

        out_of_fold = np.empty((len(fold), len(titles)))
        for k, fit in enumerate(fits):
            out_of_fold[fold == k] = probabilities(fit, "train")
        valid, test = (np.mean([probabilities(fit, part) for fit in fits], 0) for part in ("valid", "test"))
        return cls(*(pd.DataFrame(p, columns=titles) for p in (out_of_fold, valid, test)))


def fit_fold(
    parts: Parts, held_out: np.ndarray, models: Mapping[str, Estimator], resampling: Resampling, seed: int
) -> dict[str, Any]:
    """Train on the training rows outside the mask `held_out`, resampled; stop on the validation rows.

    Returns each fitted model, its calibration, and (rows, models) logits for the rows that it did not see.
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

    result: dict[str, Any] = {"balance": np.bincount(y)}
    logits = []
    for title, unfitted in models.items():
        model = clone(unfitted).set_params(random_state=seed)
        encoder, (train, held, valid, test) = encode(model.min_count)
        model._fit_encoded(encoder, Examples.of(train, y), Examples(valid, parts.y_valid, weight))
        result[f"model {title}"] = model
        logits.append([model.logits(rows) for rows in (held, valid, test)])
    for part, columns in zip(("train", "valid", "test"), zip(*logits, strict=True), strict=True):
        result[part] = np.column_stack(columns)
    result["calibration"] = np.stack([platt(z, parts.y_valid) for z in result["valid"].T])
    return result


def platt(logits: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The slope and shift that turn `logits` into those of `y`."""
    logits = logits.astype(float)
    centre, spread = logits.mean(), logits.std() or 1.0
    fit = LogisticRegression().fit((logits[:, None] - centre) / spread, y)
    slope = fit.coef_.item() / spread
    return np.array([slope, fit.intercept_.item() - slope * centre])


def recalibrate(logits: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    """The last axis of `calibration` holds the slope and the shift."""
    return logits * calibration[..., 0] + calibration[..., 1]
