"""Paper A's ensemble: a softmax-weighted mean of its members' probabilities."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from pydantic import PositiveInt
from scipy.special import expit, logit

from ctr_helpers.data.encode import Encoded, Encoder
from ctr_helpers.ensemble.committee import Committee
from ctr_helpers.training import CTRClassifier
from ctr_helpers.training.examples import Examples

PAPER_A_MODELS = ("dcn_v2", "difm", "fibinet", "mmoe")
EDGE = 1e-9  # keeps logs finite


def softmax_weights(probabilities: np.ndarray, y: np.ndarray, steps: int = 300) -> np.ndarray:
    """Weights for (rows, members) probabilities, by gradient descent on the log loss of their mix."""
    p = torch.tensor(probabilities, dtype=torch.float64).clamp(EDGE, 1 - EDGE)
    target = torch.tensor(y, dtype=torch.float64)
    z = torch.zeros(p.shape[1], dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.Adam([z], lr=0.1, eps=1e-12)
    for _ in range(steps):
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy(p @ z.softmax(0), target).backward()
        optimizer.step()
    return z.softmax(0).detach().numpy()


@dataclass(eq=False, repr=False, kw_only=True)
class SoftmaxEnsemble(Committee):
    """The -TR variants of `models`, each built with `settings`, weighted on validation rows."""

    models: Sequence[str] = PAPER_A_MODELS
    settings: dict[str, Any] | None = None
    numeric: Sequence[str] | None = None
    min_count: PositiveInt = 2
    random_state: int = 0

    def logits(self, rows: Encoded) -> np.ndarray:
        return logit((expit(self.member_logits(rows)) @ self.weights_).clip(EDGE, 1 - EDGE))

    def _fit(self, train: Examples, valid: Examples) -> None:
        self.members_ = {}
        for name in self.models:
            member = CTRClassifier(
                name, attention=True, random_state=self.random_state, **self.settings or {}
            )
            member.check_settings()
            self.members_[f"{name}_tr"] = member.fit_encoded(self.encoder_, train, valid)
        self.weights_ = softmax_weights(expit(self.member_logits(valid.rows)), valid.target)

    def _refit(self, encoder: Encoder, examples: Examples) -> Self:
        twin = copy.copy(self)
        twin.encoder_ = encoder
        twin.members_ = {name: member._refit(encoder, examples) for name, member in self.members_.items()}
        return twin
