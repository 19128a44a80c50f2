"""Raw values to the integer matrix that models train on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ctr_helpers.data.values import as_text
from ctr_helpers.errors import InputError

MISSING = ""  # no real value is spelt this way
LAZY_ROWS = 2_000_000  # beyond this, no matrix of codes is built: at 40M rows it would take 4 GB
MANY_VALUES = 100_000  # beyond this, Arrow looks values up, as pandas makes a Python string of each


@dataclass(frozen=True)
class LazyCodes:
    """Stands in for a matrix of codes. It encodes a DataFrame's own, narrower codes when rows are taken."""

    columns: list[tuple[np.ndarray, np.ndarray]]  # for each field: the frame's codes, and ours for each
    rows: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def T(self) -> Iterator[np.ndarray]:
        return (lookup[local[self.rows]] for local, lookup in self.columns)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: np.ndarray | slice) -> np.ndarray:
        part = LazyCodes(self.columns, self.rows[index])
        codes = np.empty(part.shape, np.int32)
        for field, column in enumerate(part.T):
            codes[:, field] = column
        return codes

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)


@dataclass(frozen=True)
class Encoded:
    """Rows as numbers. Either array may be memory-mapped, and `codes` may be `LazyCodes`."""

    codes: np.ndarray  # (rows, categorical fields), int32; 0 is each field's unknown slot
    numbers: np.ndarray  # (rows, numeric fields), float32 in [0, 1]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: np.ndarray | slice) -> "Encoded":
        return Encoded(self.codes[rows], self.numbers[rows])

    def distinct(self) -> tuple["Encoded", np.ndarray]:
        """The distinct rows, and each original row's position among them."""
        key, span = np.zeros(len(self), np.int64), 1
        for column in chain(self.codes.T, (pd.factorize(values)[0] for values in self.numbers.T)):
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
    def fit(
        cls,
        X: pd.DataFrame,
        numeric: Sequence[str] | None = None,
        min_count: int = 1,
        rows: np.ndarray | None = None,
        counts: np.ndarray | None = None,
    ) -> Self:
        """Learn from `rows` (default: all), each seen `counts` times (default: once).

        Values seen under `min_count` times share the unknown slot.
        """
        at = slice(None) if rows is None else rows
        numeric = (
            fractional_columns(X.select_dtypes("floating").iloc[at]) if numeric is None else list(numeric)
        )
        require_columns(X, numeric)
        vocabularies, scales = {}, {}
        for name in X.columns:
            if name in numeric:
                known = as_numbers(X[name].iloc[at]).dropna()
                summary = known.quantile([0, 1, 0.5]).fillna(0).tolist()
                scales[name] = (summary[0], summary[1], summary[2])
            else:
                local, position, values = _factorize(X[name])
                frequent = np.bincount(position[local[at]], counts, minlength=len(values)) >= min_count
                vocabularies[name] = values[frequent].sort_values()
        return cls(vocabularies, scales)

    @property
    def fields(self) -> list[str]:
        return [*self.vocabularies, *self.scales]

    @property
    def sizes(self) -> list[int]:
        return [len(vocabulary) + 1 for vocabulary in self.vocabularies.values()]

    def transform(self, X: pd.DataFrame, rows: np.ndarray | None = None) -> Encoded:
        """Encode `rows` (default: all), which spares copying them out of a large frame."""
        require_columns(X, self.fields)
        rows, columns = np.arange(len(X)) if rows is None else rows, []
        for name, vocabulary in self.vocabularies.items():
            local, position, values = _factorize(X[name])
            columns.append((local, (_find(values, vocabulary) + 1).astype(np.int32)[position]))
        lazy = LazyCodes(columns, rows)
        codes = cast(np.ndarray, lazy) if len(rows) > LAZY_ROWS else lazy[:]
        numbers = np.empty((len(rows), len(self.scales)), np.float32)
        for field, (name, (low, high, median)) in enumerate(self.scales.items()):
            numbers[:, field] = (as_numbers(X[name].iloc[rows]).fillna(median).clip(low, high) - low) / (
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


def _factorize(column: pd.Series) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """Row i holds `values[position[local[i]]]`. Missing comes last, where the code -1 points."""
    if isinstance(column.dtype, pd.CategoricalDtype) and len(column.dtype.categories) < len(column):
        each = pd.Categorical.from_codes(np.arange(len(column.dtype.categories)), dtype=column.dtype)
        text = as_text(pd.Series(each)).array  # so the rows' own codes serve as they are
        local, position = column.array.codes, text.codes
    else:
        text = as_text(column).array
        local, position = text.codes, np.arange(len(text.categories))
    values = text.categories.append(pd.Index([MISSING], dtype="str"))
    return local, np.append(position, -1) % len(values), values


def _find(values: pd.Index, vocabulary: pd.Index) -> np.ndarray:
    if len(values) <= MANY_VALUES:
        return vocabulary.get_indexer(values)
    return pc.index_in(pa.array(values.array), pa.array(vocabulary.array)).fill_null(-1).to_numpy()


def as_numbers(column: pd.Series) -> pd.Series:
    try:
        numbers = column.astype("float64")
    except (ValueError, TypeError) as error:
        raise InputError(f"Column {column.name!r} should hold numbers: {error}") from None
    return numbers.where(np.isfinite(numbers))


def require_columns(X: pd.DataFrame, names: Sequence[str]) -> None:
    if missing := [name for name in names if name not in X.columns]:
        raise InputError(f"The rows lack the column(s) {', '.join(map(repr, missing))}.")
