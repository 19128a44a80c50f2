"""`auto`: linear, boosted-tree and neural models, blended and calibrated on rows they did not train on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from ctr_helpers.data.encode import Encoded
from ctr_helpers.ensemble.committee import Committee
from ctr_helpers.training import CTRClassifier, LinearClassifier, TreeClassifier
from ctr_helpers.training.examples import Examples


@dataclass(eq=False, repr=False, kw_only=True)
class AutoClassifier(Committee):
    numeric: Sequence[str] | None = None
    min_count: PositiveInt = 2
    random_state: int = 0

    def fit(self, X, y, validation=None, periods=None):
        return super().fit(X, y, validation)

    def logits(self, rows: Encoded) -> np.ndarray:
        return self.member_logits(rows) @ self.weights_

    def _fit(self, train: Examples, valid: Examples) -> None:
        members = {
            "logistic": LinearClassifier(),
            "xgboost": TreeClassifier(depths=[4]),
            "deepfm": CTRClassifier("deepfm", embedding_dim=16, hidden=(64, 32), batch_size=512),
        }
        self.members_ = {
            name: model.fit_encoded(self.encoder_, train, valid) for name, model in members.items()
        }
        self.weights_ = np.full(3, 1 / 3)
