"""Paper A's ensemble: a softmax-weighted mean of its members' probabilities."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from pydantic import PositiveInt
from scipy.special import expit, logit

from ctr_helpers.data.encode import Encoded, Encoder
from ctr_helpers.ensemble.committee import Committee
from ctr_helpers.errors import InputError
from ctr_helpers.models import Architecture, name_of
from ctr_helpers.training import CTRClassifier, Estimator
from ctr_helpers.training.base import Seed
from ctr_helpers.training.examples import Examples

PAPER_A_MODELS = ("dcn_v2", "difm", "fibinet", "mmoe")
EDGE = 1e-9  # keeps logs finite


def softmax_weights(
    probabilities: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None, steps: int = 300
) -> np.ndarray:
    """Weights for (rows, members) probabilities, by gradient descent on the log loss of their mix."""
    p = torch.tensor(probabilities, dtype=torch.float64).clamp(EDGE, 1 - EDGE)
    target = torch.tensor(y, dtype=torch.float64)
    share = None if weight is None else torch.tensor(weight / weight.mean(), dtype=torch.float64)
    z = torch.zeros(p.shape[1], dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.Adam([z], lr=0.1, eps=1e-12)
    for _ in range(steps):
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy(p @ z.softmax(0), target, share).backward()
        optimizer.step()
    return z.softmax(0).detach().numpy()


@dataclass(eq=False, repr=False, kw_only=True)
class SoftmaxEnsemble(Committee):
    """The -TR variants of `models`, each built with `settings`, weighted on validation rows."""

    models: Sequence[str | type[Architecture]] = PAPER_A_MODELS
    settings: dict[str, Any] | None = None
    numeric: Sequence[str] | None = None
    min_count: PositiveInt = 2
    random_state: Seed = 0

    @classmethod
    def of(cls, members: Mapping[str, Estimator], X_valid: Any, y_valid: Any) -> Self:
        """Weight models that are already fitted, all on the same rows."""
        first, *others = members.values()
        if any(member.encoder_.to_json() != first.encoder_.to_json() for member in others):
            raise InputError("An ensemble's members must be fitted on the same rows, with one min_count.")
        networks = [member.model for member in members.values() if isinstance(member, CTRClassifier)]
        ensemble = cls(models=networks, numeric=first.numeric, min_count=first.min_count)
        ensemble.members_, ensemble.encoder_ = dict(members), first.encoder_
        ensemble._remember(first._seen())
        ensemble._weigh(ensemble._validation_rows((X_valid, y_valid)).encode(first.encoder_))
        return ensemble

    def logits(self, rows: Encoded) -> np.ndarray:
        return logit((expit(self.member_logits(rows)) @ self.weights_).clip(EDGE, 1 - EDGE))

    def _fit(self, train: Examples, valid: Examples) -> None:
        self.members_ = {}
        settings: dict[str, Any] = {"attention": True, "random_state": self._seed()} | (self.settings or {})
        for model in self.models:
            member = CTRClassifier(model, **settings)
            member.check_settings()
            self.members_[f"{name_of(model)}_tr"] = member._fit_encoded(self.encoder_, train, valid)
        self._weigh(valid)

    def _weigh(self, valid: Examples) -> None:
        self.weights_ = softmax_weights(expit(self.member_logits(valid.rows)), valid.target, valid.count)

    def _refit(self, encoder: Encoder, examples: Examples) -> Self:
        twin = copy.copy(self)
        twin.encoder_ = encoder
        twin.members_ = {name: member._refit(encoder, examples) for name, member in self.members_.items()}
        return twin
