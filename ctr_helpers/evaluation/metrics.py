"""How good a set of click probabilities is."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from ctr_helpers.evaluation.intervals import proportion, require_both_classes

EDGE = 1e-7  # keeps logs finite


def row_losses(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    """`y` may hold click rates as well as labels."""
    p = np.asarray(p, float).clip(EDGE, 1 - EDGE)
    return -(y * np.log(p) + (1 - y) * np.log1p(-p))


def log_loss(y: np.ndarray, p: np.ndarray, weight: np.ndarray | None = None) -> float:
    return float(np.average(row_losses(np.asarray(y), p), weights=weight))


def auc(y: np.ndarray, p: np.ndarray, weight: np.ndarray | None = None) -> float:
    require_both_classes(y)
    return float(roc_auc_score(y, p, sample_weight=weight))


def reliability(y: np.ndarray, p: np.ndarray, bins: int = 10) -> pd.DataFrame:
    """Predicted against observed click rate, in bins of equal size, with Wilson 95% intervals."""
    edges = np.quantile(p, np.arange(1, bins) / bins)
    groups = pd.DataFrame({"p": p, "y": np.asarray(y, int)}).groupby(np.searchsorted(edges, p))
    table = groups.agg(
        predicted=("p", "mean"), observed=("y", "mean"), clicks=("y", "sum"), rows=("y", "size")
    )
    table[["low", "high"]] = [interval[1:] for interval in map(proportion, table.clicks, table.rows)]
    return table.reset_index(drop=True)


def scores(y: np.ndarray, p: np.ndarray, base_rate: float | None = None) -> dict[str, float]:
    """Relative log loss is against always predicting `base_rate`: by default, the rate in `y`."""
    y, p = np.asarray(y), np.asarray(p, float)
    constant = np.full(len(y), y.mean() if base_rate is None else base_rate)
    area, loss, curve = auc(y, p), log_loss(y, p), reliability(y, p)
    return {
        "AUC": area,
        "accuracy": float(np.mean((p > 0.5) == y)),
        "log loss": loss,
        "calibration error": float(np.average(abs(curve.predicted - curve.observed), weights=curve.rows)),
        "relative log loss": loss / log_loss(y, constant),
    }
