"""The paper's significance test, and the correction for making many."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import norm, rankdata

from ctr_helpers.evaluation.intervals import require_both_classes


def delong(y: np.ndarray, first: np.ndarray, second: np.ndarray) -> tuple[float, float, float]:
    """The AUC of `first` minus that of `second`, its standard error and the two-sided p-value.

    Midranks give each row's share of correctly ordered pairs in O(n log n) (Sun and Xu, 2014).
    """
    require_both_classes(y)
    click, both = np.asarray(y) == 1, np.stack([first, second])
    ranks = rankdata(both, axis=1)
    # For each row, the share of the other class that scores below it.
    clicks, others = (
        (ranks[:, own] - rankdata(both[:, own], axis=1)) / np.sum(~own) for own in (click, ~click)
    )
    gaps = [clicks[0] - clicks[1], others[0] - others[1]]
    difference = float(gaps[0].mean())
    error = float(np.sqrt(sum(gap.var(ddof=1) / len(gap) for gap in gaps)))
    p = 2 * norm.sf(abs(difference) / error) if error else float(difference == 0)
    return difference, error, float(p)


def holm(p_values: Sequence[float]) -> np.ndarray:
    from statsmodels.stats.multitest import multipletests  # slow to import

    return multipletests(p_values, method="holm")[1]
