"""Which columns are amounts and which are categories, when `numeric` does not say."""

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

BINS = 12
PRIOR_ROWS = 10
MOST_ROWS = 200_000  # enough to decide on
NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal")


def numeric_columns(X: pd.DataFrame, rows: np.ndarray, y: np.ndarray) -> list[str]:
    """A fraction is never an id. A whole number may be either, so the labels `y` of `rows` decide."""
    step = 1 + len(rows) // MOST_ROWS
    return [name for name in X if _is_amount(X[name].iloc[rows[::step]], y[::step])]


def _is_amount(column: pd.Series, y: np.ndarray) -> bool:
    kind = infer_dtype(column, skipna=True)
    if kind not in (*NUMBERS, "string"):
        return False
    try:
        numbers = pd.to_numeric(column).astype(float).to_numpy()
    except ValueError:
        return False
    known = np.isfinite(numbers)
    has_fraction = bool(np.any(numbers[known] % 1 > 0))
    if kind == "string":  # "0.53" may be an amount that an array turned into text, or a version
        return has_fraction and _order_predicts(numbers[known], y[known])
    return has_fraction or _order_predicts(numbers[known], y[known])


def _order_predicts(numbers: np.ndarray, y: np.ndarray) -> bool:
    """Whether a few ranges of the numbers predict the labels, and better than the single values do."""
    values, distinct = pd.factorize(numbers)
    if len(distinct) <= BINS or y.min() == y.max():
        return False
    ranges = np.searchsorted(np.quantile(numbers, np.arange(1, BINS) / BINS), numbers)
    return _left_out_loss(ranges, y) < min(
        _left_out_loss(values, y), _left_out_loss(np.zeros_like(values), y)
    )


def _left_out_loss(group: np.ndarray, y: np.ndarray) -> float:
    """The squared error of predicting each label from the other rows of its group."""
    clicks, rows = np.bincount(group, y)[group] - y, np.bincount(group)[group] - 1
    return float(np.mean((y - (clicks + PRIOR_ROWS * y.mean()) / (rows + PRIOR_ROWS)) ** 2))
