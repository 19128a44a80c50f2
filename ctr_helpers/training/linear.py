"""Logistic regression on one-hot values, with its penalty chosen on validation rows."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from ctr_helpers.data.encode import Encoded
from ctr_helpers.training.base import Estimator, Seed
from ctr_helpers.training.examples import Examples

BINS = 12


@dataclass(eq=False, repr=False, kw_only=True)
class LinearClassifier(Estimator):
    """Tries each inverse penalty in `C` in turn, until validation log loss rises."""

    C: Sequence[PositiveFloat] = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
    numeric: Sequence[str] | None = None
    min_count: PositiveInt = 2
    random_state: Seed = 0

    def logits(self, rows: Encoded) -> np.ndarray:
        return self._design(rows) @ self.weights_[:-1] + self.weights_[-1]

    def _fit(self, train: Examples, valid: Examples) -> None:
        self.edges_ = np.quantile(train.rows.numbers, np.arange(1, BINS) / BINS, axis=0).T
        train = train.merged()
        position, label, weight = train.binary()
        design, valid_design = self._design(train.rows[position]), self._design(valid.rows)
        model = LogisticRegression(solver="newton-cg", warm_start=True, tol=1e-6)
        best = np.inf
        for C in self.C:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model.set_params(C=C).fit(design, label, weight)
            loss = valid.log_loss(model.decision_function(valid_design))
            if loss >= best:
                break
            best, self.C_, self.weights_ = loss, C, np.append(model.coef_, model.intercept_)

    def _chosen(self) -> dict[str, Any]:
        return {"C": [self.C_]}

    def _design(self, rows: Encoded) -> sparse.csr_matrix:
        """A numeric field enters as a line and as quantile bins, so its effect can bend."""
        bins = [
            np.searchsorted(edges, values) for edges, values in zip(self.edges_, rows.numbers.T, strict=True)
        ]
        sizes = [*self.encoder_.sizes, *[BINS] * len(bins)]
        return one_hot(np.column_stack([rows.codes, *bins]), sizes, rows.numbers.astype(float))

    def _arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights_, "edges": self.edges_}

    def _restore(self, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.weights_, self.edges_ = arrays["weights"], arrays["edges"]


def one_hot(codes: np.ndarray, sizes: Sequence[int], numbers: np.ndarray) -> sparse.csr_matrix:
    """A column for each value of each field, then one for each number."""
    offsets, width = np.cumsum([0, *sizes], dtype=np.int32), sum(sizes) + numbers.shape[1]
    last = np.broadcast_to(np.arange(offsets[-1], width), numbers.shape)
    columns = np.hstack([codes + offsets[:-1], last], dtype=np.int32)
    values = np.hstack([np.ones(codes.shape, numbers.dtype), numbers])
    starts = np.arange(len(codes) + 1) * columns.shape[1]
    return sparse.csr_matrix((values.ravel(), columns.ravel(), starts), (len(codes), width))
