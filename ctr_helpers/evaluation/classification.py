"""Paper B's metrics, and what a published accuracy, precision and recall say about their test set."""

from collections.abc import Callable
from itertools import product

import numpy as np
from sklearn.metrics import confusion_matrix

from ctr_helpers.evaluation.intervals import Interval, proportion


def confusion(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    """Rows are the true class; columns, the prediction at 0.5."""
    return confusion_matrix(y, p > 0.5, labels=[0, 1])


def threshold_scores(y: np.ndarray, p: np.ndarray) -> dict[str, Interval]:
    """With Wilson intervals. Precision is NaN if no click is predicted."""
    (true_no, false_yes), (false_no, true_yes) = confusion(y, p).tolist()
    return {
        "accuracy": proportion(true_yes + true_no, len(y)),
        "precision": proportion(true_yes, true_yes + false_yes),
        "recall": proportion(true_yes, true_yes + false_no),
    }


def errors_per_click(precision: float, recall: float) -> float:
    """Each click brings 1 - R misses and R (1 - P) / P false alarms."""
    return 1 - recall + recall * (1 - precision) / precision


def implied_accuracy(precision: float, recall: float, click_rate: float, rounding: float = 0) -> Interval:
    return _within(rounding, lambda p, r: 1 - click_rate * errors_per_click(p, r), precision, recall)


def implied_click_rate(accuracy: float, precision: float, recall: float, rounding: float = 0) -> Interval:
    """The only click rate at which the three figures agree."""
    return _within(rounding, lambda a, p, r: (1 - a) / errors_per_click(p, r), accuracy, precision, recall)


def lowest_accuracy(precision: float, click_rate: float) -> float:
    """Over every recall. Accuracy is linear in recall, so the least lies at one end."""
    return min(implied_accuracy(precision, recall, click_rate).value for recall in (0, 1))


def _within(rounding: float, formula: Callable[..., float], *figures: float) -> Interval:
    """The formula's value, and its range when each figure may be off by `rounding`."""
    corners = [formula(*corner) for corner in product(*((x - rounding, x + rounding) for x in figures))]
    return Interval(formula(*figures), min(corners), max(corners))
