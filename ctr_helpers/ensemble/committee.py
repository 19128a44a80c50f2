"""An estimator made of other estimators that share one encoder."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from ctr_helpers.data.encode import Encoded
from ctr_helpers.training.base import Estimator


class Committee(Estimator):
    members_: dict[str, Estimator]
    weights_: np.ndarray

    def member_logits(self, rows: Encoded) -> np.ndarray:
        """(rows, members)."""
        return np.column_stack([member.logits(rows) for member in self.members_.values()]).astype(float)

    def member_probabilities(self, X: pd.DataFrame) -> dict[str, np.ndarray]:
        rows, position = self._encode(X).distinct()
        return dict(zip(self.members_, expit(self.member_logits(rows))[position].T, strict=True))

    def _describe(self) -> dict[str, Any]:
        members = {name: member._describe() for name, member in self.members_.items()}
        return super()._describe() | {"members": members}

    def _arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights_} | {
            f"{name}/{key}": array
            for name, member in self.members_.items()
            for key, array in member._arrays().items()
        }

    def _restore(self, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.weights_, self.members_ = arrays["weights"], {}
        for name, member in description["members"].items():
            self.members_[name] = self._rebuild(member, self.encoder_, arrays_under(f"{name}/", arrays))


def arrays_under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {key.removeprefix(prefix): array for key, array in arrays.items() if key.startswith(prefix)}
