"""What `fit` is given, checked: any table, any two labels, and weights."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import train_test_split
from sklearn.utils import check_array, column_or_1d

from ctr_helpers.data.encode import Encoder
from ctr_helpers.errors import InputError
from ctr_helpers.training.amounts import numeric_columns
from ctr_helpers.training.examples import Examples

VALIDATION_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Labelled:
    """Some rows of a frame, by position, so that a large frame is never copied."""

    frame: pd.DataFrame
    rows: np.ndarray
    y: np.ndarray  # for each of `rows`: 1 for the second of `classes`, else 0
    weight: np.ndarray | None
    classes: np.ndarray

    @classmethod
    def of(cls, frame: pd.DataFrame, y: Any, weight: Any = None, part: str = "training") -> Self:
        """Rows of weight 0 are left out, and their labels never read."""
        try:
            y = column_or_1d(y if isinstance(y, pd.Series) else np.asarray(y), warn=True)
        except ValueError as error:
            raise InputError(f"The {part} part needs one label for each row: {error}") from None
        if len(y) != len(frame):
            raise InputError(f"The {part} part has {len(frame)} rows, but {len(y)} labels.")
        if weight is None:
            rows = np.arange(len(frame))
        else:
            weight = _checked_weights(weight, len(frame))
            rows = np.flatnonzero(weight)
            y, weight = y[rows], weight[rows]
            weight = None if np.all(weight == 1) else weight.astype(float)
        classes = _two_classes(y, part)
        return cls(frame, rows, (y == classes[1]).astype(np.int8), weight, classes)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: np.ndarray) -> Self:
        weight = None if self.weight is None else self.weight[index]
        return replace(self, rows=self.rows[index], y=self.y[index], weight=weight)

    @property
    def X(self) -> pd.DataFrame:
        return self.frame.iloc[self.rows]

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self)) if self.weight is None else self.weight

    @property
    def rarer(self) -> int:
        """The number of rows in the rarer class."""
        return int(np.bincount(self.y, minlength=2).min())

    def joined(self, other: Self) -> Self:
        return replace(
            self,
            frame=pd.concat([self.frame, other.frame]),
            rows=np.append(self.rows, len(self.frame) + other.rows),
            y=np.append(self.y, other.y),
            weight=np.append(self.weights, other.weights),
        )

    def hold_out(self, seed: int) -> tuple[Self, Self]:
        """Training and validation rows, stratified."""
        if self.rarer < 2:
            raise InputError("One class has a single row, too few to hold some out for validation.")
        share = max(VALIDATION_SHARE, 1 / self.rarer)
        if share > VALIDATION_SHARE:
            warnings.warn(f"The rarer class has only {self.rarer} rows: expect a poor model.", stacklevel=3)
        train, valid = train_test_split(
            np.arange(len(self)), test_size=share, stratify=self.y, random_state=seed
        )
        return self[train], self[valid]

    def numeric(self, named: Sequence[str] | None) -> list[str]:
        if named is None:
            return numeric_columns(self.frame, self.rows, self.y)
        return [str(name) for name in named]

    def encoder(self, numeric: Sequence[str] | None, min_count: int) -> Encoder:
        counts = None if self.weight is None else np.maximum(self.weight, 1)  # a light row was still seen
        return Encoder.fit(self.frame, self.numeric(numeric), min_count, self.rows, counts)

    def encode(self, encoder: Encoder) -> Examples:
        encoded = encoder.transform(self.frame, self.rows)
        if self.weight is None:
            return Examples.of(encoded, self.y)
        return Examples(encoded, self.y, self.weight)


def has_names(X: Any) -> bool:
    if isinstance(X, pd.DataFrame):
        return not X.columns.equals(pd.RangeIndex(X.shape[1]))
    if isinstance(X, pd.Series):
        return X.name is not None
    return _holds_dicts(X)


def _holds_dicts(X: Any) -> bool:
    return isinstance(X, dict) or (isinstance(X, list) and any(isinstance(row, dict) for row in X[:1]))


def as_frame(X: Any) -> pd.DataFrame:
    """Columns without names are called "0", "1" and so on."""
    if sparse.issparse(X):
        raise InputError("X is sparse. Pass the raw columns: the model encodes categories itself.")
    if not isinstance(X, pd.DataFrame | pd.Series) and not _holds_dicts(X):
        if isinstance(X, list):
            X = np.array(X, object)  # or numbers beside text would become text
        try:
            X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=0, input_name="X")
        except (TypeError, ValueError) as error:
            raise InputError(str(error)) from None
    frame = pd.DataFrame(X).rename(columns=str)
    if frame.columns.empty or frame.columns.has_duplicates:
        raise InputError(f"X needs at least one column, and distinct names; it has {list(frame.columns)}.")
    return frame


def _checked_weights(weight: Any, rows: int) -> np.ndarray:
    if isinstance(weight, tuple) and len(weight) == 2 != rows:
        raise InputError("The third argument of fit is sample_weight. Pass validation=(X, y) by name.")
    weight = np.asarray(weight)
    if weight.shape != (rows,) or weight.dtype.kind not in "biuf":
        raise InputError(
            f"sample_weight needs one number for each of {rows} rows; its shape is {weight.shape}."
        )
    if not np.all(np.isfinite(weight) & (weight >= 0)):
        raise InputError("sample_weight must be finite and not negative.")
    if not weight.any():
        raise InputError("Every sample_weight is zero, which leaves no row to learn from.")
    return weight


def _two_classes(y: np.ndarray, part: str) -> np.ndarray:
    values = pd.unique(y)
    if pd.isna(values).any() or (values.dtype.kind == "f" and np.isinf(values).any()):
        raise InputError(f"Some labels of the {part} part are missing or infinite.")
    if len(values) < 2:
        raise InputError(
            f"The {part} part has only one class: it needs clicks and non-clicks. Use more rows."
        )
    if len(values) > 2:
        kind = "continuous labels" if values.dtype.kind == "f" else "labels"
        raise InputError(
            f"Only binary classification is supported. The {part} part holds {len(values)} {kind},"
            f" such as {values[:5].tolist()}."
        )
    try:
        return np.sort(values)
    except TypeError:
        raise InputError(f"The labels {values.tolist()} are of two types. Use numbers, or text.") from None
