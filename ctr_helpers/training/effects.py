"""A logistic regression whose weights come in terms, each with a prior variance learnt from the rows.

A term has one weight for each value of a field, or for each combination of a few fields' values. Terms take
Newton steps in turn, and their variances follow MacKay's rule, so a useless term shrinks to nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

FIRST_VARIANCE = 0.02
SMALLEST_VARIANCE, LARGEST_VARIANCE = 1e-5, 25.0
LONGEST_STEP = 1.0  # in log-odds; a full Newton step overshoots where clicks are rare
TRIED_VARIANCES = np.array([0.003, 0.02, 0.15, 1.0])


@dataclass(eq=False)
class Term:
    cell: np.ndarray  # each row's position among the weights
    weights: np.ndarray
    variance: float

    @classmethod
    def over(cls, cell: np.ndarray, variance: float = FIRST_VARIANCE) -> "Term":
        return cls(cell.astype(np.min_scalar_type(cell.max())), np.zeros(cell.max() + 1), variance)


class Effects:
    """A fit in progress, to click rates of `count` impressions each. `lines` enter as straight lines."""

    def __init__(
        self, rate: np.ndarray, count: np.ndarray, lines: np.ndarray, start: np.ndarray | None = None
    ) -> None:
        self.rate, self.count, self.lines = rate.astype(float), count.astype(float), lines.astype(float)
        self.slopes = np.zeros(lines.shape[1])
        self.bias = float(logit(np.average(self.rate, weights=self.count)))
        self.logits = np.full(len(rate), self.bias) if start is None else start.copy()
        self.refresh()

    def refresh(self) -> None:
        """Take a new quadratic approximation of the log likelihood."""
        p = expit(self.logits)
        self.gradient, self.curvature = self.count * (self.rate - p), self.count * p * (1 - p) + 1e-12

    def sweep(self, terms: Sequence[Term], passes: int) -> None:
        for _ in range(passes):
            self._step_lines()
            for term in terms:
                self.step(term)
            self.refresh()

    def step(self, term: Term) -> None:
        cell = term.cell.astype(np.intp)
        gradient, curvature = self._sums(cell)
        precision = curvature + 1 / term.variance
        change = ((gradient - term.weights / term.variance) / precision).clip(-LONGEST_STEP, LONGEST_STEP)
        self._move(change.take(cell))
        term.weights += change
        # What all of a term's weights share belongs to the bias, where it costs no penalty.
        seen = curvature > 0
        shared = term.weights[seen].mean()
        term.weights[seen] -= shared
        self.bias += shared
        learnt = term.weights @ term.weights / np.sum(curvature / precision)
        term.variance = float(np.clip(learnt, SMALLEST_VARIANCE, LARGEST_VARIANCE))

    def remove(self, term: Term) -> None:
        self.logits -= term.weights.take(term.cell)
        self.refresh()

    def unknown_lift(self, term: Term) -> float:
        """What to add to the weight of cell 0, the unknown value, for its clicks to come out right.

        Where clicks are rare, the mean rate over a spread of weights exceeds the rate at their mean.
        """
        curvature = np.bincount(term.cell, self.curvature)
        rate = np.average(expit(self.logits), weights=self.curvature)
        lift = np.var(term.weights[curvature > 0]) * (0.5 - rate)
        return float(np.clip(lift, -LONGEST_STEP, LONGEST_STEP) / (1 + term.variance * curvature[0]))

    def promise(self, cell: np.ndarray) -> tuple[float, float]:
        """What a new term would add to the log marginal likelihood, and at which variance."""
        gradient, curvature = self._sums(cell)
        seen = np.flatnonzero(curvature)
        squares, spread = gradient[seen] ** 2, 1 + np.outer(TRIED_VARIANCES, curvature[seen])
        gains = (TRIED_VARIANCES * (squares / spread).sum(axis=1) - np.log(spread).sum(axis=1)) / 2
        return float(gains.max()), float(TRIED_VARIANCES[gains.argmax()])

    def _sums(self, cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.bincount(cell, self.gradient), np.bincount(cell, self.curvature)

    def _move(self, change: np.ndarray) -> None:
        self.logits += change
        change *= self.curvature
        self.gradient -= change

    def _step_lines(self) -> None:
        """The bias and the slopes together. Lines are standardised, and their slopes share one variance."""
        design = np.column_stack([np.ones(len(self.lines)), self.lines])
        slope_variance = max(np.square(self.slopes).sum() / max(len(self.slopes), 1), FIRST_VARIANCE)
        penalty = np.append(0, np.full(len(self.slopes), 1 / slope_variance))
        hessian = design.T @ (design * self.curvature[:, None]) + np.diag(penalty)
        change = np.linalg.solve(hessian, design.T @ self.gradient - penalty * np.append(0, self.slopes))
        change /= max(1, np.abs(change).max() / LONGEST_STEP)
        self._move(design @ change)
        self.bias += change[0]
        self.slopes += change[1:]
