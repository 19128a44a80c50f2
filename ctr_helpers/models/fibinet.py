"""FiBiNET (Huang et al., 2019): bilinear products of field pairs, as they are and reweighted."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ctr_helpers.errors import InputError
from ctr_helpers.models.layers import Architecture, Logit, mlp


class FiBiNET(Architecture):
    title = "FiBiNET"
    first: Tensor
    second: Tensor

    def __init__(
        self, fields: int, width: int, hidden: Sequence[int], dropout: float, reduction: int = 3
    ) -> None:
        super().__init__()
        if fields < 2:
            raise InputError("FiBiNET multiplies pairs of fields, so it needs at least two.")
        squeezed = max(1, fields // reduction)
        self.excite = nn.Sequential(
            nn.Linear(fields, squeezed, bias=False),
            nn.ReLU(),
            nn.Linear(squeezed, fields, bias=False),
            nn.ReLU(),
        )
        self.bilinear = nn.Linear(width, width, bias=False)
        # One-hot (pairs, fields) matrices pick each pair's members, faster than indexing does.
        first, second = torch.eye(fields)[torch.triu_indices(fields, fields, offset=1)]
        self.register_buffer("first", first, persistent=False)
        self.register_buffer("second", second, persistent=False)
        self.deep = mlp(2 * len(first) * width, hidden, dropout)
        self.logit = Logit(hidden[-1])

    def products(self, e: Tensor) -> Tensor:
        """(e_i W) * e_j for all i < j: (batch, pairs, width)."""
        first, second = (pick.to(e.dtype).expand(len(e), -1, -1) for pick in (self.first, self.second))
        return first.bmm(self.bilinear(e)) * second.bmm(e)

    def forward(self, e: Tensor, w: Tensor) -> Tensor:
        reweighted = e * self.excite(e.mean(2))[:, :, None]
        both = torch.stack([e, reweighted], 1).flatten(0, 1)  # (2 * batch, fields, width)
        return w.sum(1) + self.logit(self.deep(self.products(both).view(len(e), -1)))
