"""XGBoost, with its shape and number of trees chosen on validation rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xgboost
from pydantic import PositiveFloat, PositiveInt
from scipy import sparse

from ctr_helpers.data.encode import Encoded
from ctr_helpers.training.base import Estimator
from ctr_helpers.training.examples import Examples
from ctr_helpers.training.linear import one_hot


@dataclass(eq=False, repr=False, kw_only=True)
class TreeClassifier(Estimator):
    """Boosts trees of each depth in `depths` on one-hot values, and keeps the best."""

    depths: Sequence[PositiveInt] = (3, 6)
    learning_rate: PositiveFloat = 0.1
    max_trees: PositiveInt = 1000
    numeric: Sequence[str] | None = None
    min_count: PositiveInt = 2
    random_state: int = 0

    def logits(self, rows: Encoded) -> np.ndarray:
        return self.booster_.inplace_predict(self._design(rows), predict_type="margin")

    def _fit(self, train: Examples, valid: Examples) -> None:
        matrix, valid_matrix = (
            xgboost.DMatrix(self._design(part.rows), part.target, weight=part.count)
            for part in (train.merged(), valid.merged())
        )
        settings = {
            "objective": "binary:logistic",
            "base_score": train.click_rate,
            "eta": self.learning_rate,
            "lambda": 20,
            "colsample_bytree": 0.5,
            "seed": self.random_state,
        }
        boosters = [
            xgboost.train(
                settings | {"max_depth": depth},
                matrix,
                self.max_trees,
                evals=[(valid_matrix, "valid")],
                early_stopping_rounds=30,
                verbose_eval=False,
            )
            for depth in self.depths
        ]
        best = min(boosters, key=lambda booster: booster.best_score)
        self.booster_ = best[: best.best_iteration + 1]

    def _design(self, rows: Encoded) -> sparse.csr_matrix:
        # A sparse zero would be read as missing, so shift the numbers above it.
        return sparse.csr_matrix(sparse.hstack([one_hot(rows.codes, self.encoder_.sizes), rows.numbers + 1]))

    def _arrays(self) -> dict[str, np.ndarray]:
        return {"booster": np.frombuffer(self.booster_.save_raw("ubj"), np.uint8)}

    def _restore(self, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.booster_ = xgboost.Booster(model_file=bytearray(arrays["booster"].tobytes()))
