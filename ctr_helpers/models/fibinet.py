"""FiBiNET (Huang et al., 2019): bilinear products of field pairs, as they are and reweighted."""

from collections.abc import Sequence
from itertools import combinations

import torch
from torch import Tensor, nn

from ctr_helpers.errors import InputError
from ctr_helpers.models.layers import Architecture, Logit, mlp

MOST_FIELDS = 64


def check_field_count(fields: int) -> None:
    if not 2 <= fields <= MOST_FIELDS:
        raise InputError(
            f"FiBiNET multiplies all pairs of fields, so it needs at least two and takes gigabytes beyond"
            f" {MOST_FIELDS} fields; there are {fields}. Use another model, or other columns."
        )


class FiBiNET(Architecture):
    title = "FiBiNET"

    def __init__(
        self, fields: int, width: int, hidden: Sequence[int], dropout: float, reduction: int = 3
    ) -> None:
        super().__init__()
        check_field_count(fields)
        squeezed = max(1, fields // reduction)
        self.excite = nn.Sequential(
            nn.Linear(fields, squeezed, bias=False),
            nn.ReLU(),
            nn.Linear(squeezed, fields, bias=False),
            nn.ReLU(),
        )
        self.bilinear = nn.Linear(width, width, bias=False)
        self.pairs = list(combinations(range(fields), 2))
        self.deep = mlp(2 * len(self.pairs) * width, hidden, dropout)
        self.logit = Logit(hidden[-1])

    def products(self, e: Tensor) -> list[Tensor]:
        """(e_i W) * e_j for all i < j, each as one (width, batch) block, small enough to stay in cache."""
        left, right = (x.flatten(1).T.contiguous().split(e.shape[2]) for x in (self.bilinear(e), e))
        return [left[i] * right[j] for i, j in self.pairs]

    def forward(self, e: Tensor, w: Tensor) -> Tensor:
        reweighted = e * self.excite(e.mean(2))[:, :, None]
        x = torch.cat(self.products(e) + self.products(reweighted)).T  # (batch, 2 * pairs * width)
        return w.sum(1) + self.logit(self.deep(x))
