"""How good a set of click probabilities is."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from ctr_helpers.evaluation.intervals import proportion, require_both_classes

EDGE = 1e-7  # keeps logs finite
FEWEST_CLICKS = 10  # and non-clicks; below this, an AUC means nothing


def row_losses(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    """`y` may hold click rates as well as labels."""
    p = np.asarray(p, float).clip(EDGE, 1 - EDGE)
    return -(y * np.log(p) + (1 - y) * np.log1p(-p))


def log_loss(y: np.ndarray, p: np.ndarray, weight: np.ndarray | None = None) -> float:
    return float(np.average(row_losses(np.asarray(y), p), weights=weight))


def auc(y: np.ndarray, p: np.ndarray, weight: np.ndarray | None = None) -> float:
    require_both_classes(y)
    return float(roc_auc_score(y, p, sample_weight=weight))


def grouped_auc(y: np.ndarray, p: np.ndarray, groups: np.ndarray, weight: np.ndarray | None = None) -> float:
    """The mean AUC within each group that has both classes, by its impressions. NaN from too few clicks."""
    weight = np.ones(len(y)) if weight is None else weight
    rows = pd.DataFrame({"clicks": weight * y, "others": weight * (y == 0), "group": groups, "p": p})
    ties = rows.groupby(["group", "p"]).sum()
    ties["ordered"] = ties["clicks"] * (ties["others"].groupby("group").cumsum() - ties["others"] / 2)
    mixed = ties.groupby("group").sum().query("clicks > 0 and others > 0")
    if min(mixed["clicks"].sum(), mixed["others"].sum()) < FEWEST_CLICKS:
        return np.nan
    areas = mixed["ordered"] / (mixed["clicks"] * mixed["others"])
    return float(np.average(areas, weights=mixed["clicks"] + mixed["others"]))


def reliability(
    y: np.ndarray, p: np.ndarray, bins: int = 10, weight: np.ndarray | None = None
) -> pd.DataFrame:
    """Predicted against observed click rate, in bins of equal size, with Wilson 95% intervals."""
    shares = np.arange(1, bins) / bins
    if weight is None:
        edges, weight = np.quantile(p, shares), np.ones(len(p), int)
    else:
        edges, weight = np.quantile(p, shares, weights=weight, method="inverted_cdf"), weight.astype(int)
    rows = pd.DataFrame({"predicted": p * weight, "clicks": np.asarray(y, int) * weight, "rows": weight})
    table = rows.groupby(np.searchsorted(edges, p)).sum()
    table["predicted"] /= table["rows"]
    table.insert(1, "observed", table["clicks"] / table["rows"])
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
