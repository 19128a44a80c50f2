"""Raw values to the integer matrix that models train on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ctr_helpers.data.values import as_text
from ctr_helpers.errors import InputError

MISSING = ""  # no real value is spelt this way


@dataclass(frozen=True)
class Encoded:
    """Rows as numbers. Either array may be memory-mapped."""

    codes: np.ndarray  # (rows, categorical fields), int32; 0 is each field's unknown slot
    numbers: np.ndarray  # (rows, numeric fields), float32 in [0, 1]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: np.ndarray | slice) -> "Encoded":
        return Encoded(self.codes[rows], self.numbers[rows])

    def distinct(self) -> tuple["Encoded", np.ndarray]:
        """The distinct rows, and each original row's position among them."""
        key, span = np.zeros(len(self), np.int64), 1
        for column in (*self.codes.T, *(pd.factorize(values)[0] for values in self.numbers.T)):
            size = int(column.max(initial=0)) + 1
            if span * size >= 2**63:
                key, span = pd.factorize(key)[0], len(self)
            key, span = key * size + column, span * size
        position, keys = pd.factorize(key)
        example = np.empty(len(keys), np.int64)
        example[position] = np.arange(len(self))
        return self[example], position


@dataclass(frozen=True)
class Encoder:
    """Vocabularies and min-max scales, learned from training rows."""

    vocabularies: dict[str, pd.Index]  # a value's code is its position plus one
    scales: dict[str, tuple[float, float, float]]  # lowest, highest, and the median that fills gaps

    @classmethod
    def fit(cls, X: pd.DataFrame, numeric: Sequence[str] | None = None, min_count: int = 1) -> Self:
        """Values seen fewer than `min_count` times share the unknown slot."""
        numeric = fractional_columns(X) if numeric is None else list(numeric)
        _require(X, numeric)
        vocabularies, scales = {}, {}
        for name in X.columns:
            if name in numeric:
                known = _as_numbers(X[name]).dropna()
                summary = known.quantile([0, 1, 0.5]).fillna(0).tolist()
                scales[name] = (summary[0], summary[1], summary[2])
            else:
                codes, values = _factorize(X[name])
                frequent = np.bincount(codes % len(values), minlength=len(values)) >= min_count
                vocabularies[name] = values[frequent].sort_values()
        return cls(vocabularies, scales)

    @property
    def fields(self) -> list[str]:
        return [*self.vocabularies, *self.scales]

    @property
    def sizes(self) -> list[int]:
        return [len(vocabulary) + 1 for vocabulary in self.vocabularies.values()]

    def transform(self, X: pd.DataFrame) -> Encoded:
        _require(X, self.fields)
        codes = np.empty((len(X), len(self.vocabularies)), np.int32)
        for field, (name, vocabulary) in enumerate(self.vocabularies.items()):
            local, values = _factorize(X[name])
            codes[:, field] = (vocabulary.get_indexer(values) + 1)[local]
        numbers = np.empty((len(X), len(self.scales)), np.float32)
        for field, (name, (low, high, median)) in enumerate(self.scales.items()):
            numbers[:, field] = (_as_numbers(X[name]).fillna(median).clip(low, high) - low) / (
                high - low or 1
            )
        return Encoded(codes, numbers)

    def to_json(self) -> dict[str, Any]:
        vocabularies = {name: values.tolist() for name, values in self.vocabularies.items()}
        return {"vocabularies": vocabularies, "scales": self.scales}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        vocabularies = {name: pd.Index(values, dtype="str") for name, values in saved["vocabularies"].items()}
        return cls(vocabularies, {name: tuple(scale) for name, scale in saved["scales"].items()})


def fractional_columns(X: pd.DataFrame) -> list[str]:
    """Whole numbers may be ids, even as floats; a fraction never is."""
    return [name for name in X.select_dtypes("floating") if (X[name] % 1 > 0).any()]


def _factorize(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Codes and values. Missing comes last, where the code -1 points."""
    text = as_text(column).cat
    return text.codes.to_numpy(np.int64), text.categories.append(pd.Index([MISSING], dtype="str"))


def _as_numbers(column: pd.Series) -> pd.Series:
    try:
        numbers = column.astype("float64")
    except (ValueError, TypeError) as error:
        raise InputError(f"Column {column.name!r} should hold numbers: {error}") from None
    return numbers.where(np.isfinite(numbers))


def _require(X: pd.DataFrame, names: Sequence[str]) -> None:
    if missing := [name for name in names if name not in X.columns]:
        raise InputError(f"The rows lack the column(s) {', '.join(map(repr, missing))}.")
