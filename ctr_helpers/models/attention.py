"""Self-attention over fields: what turns any model into its -TR variant."""

from typing import Literal

import torch
from torch import Tensor, nn

Attention = bool | Literal["normalised", "mean"]


class FieldAttention(nn.Module):
    """e + softmax(Q K' / sqrt(width) + b[j - i]) V, with one head; b is a learned position bias."""

    distance: Tensor

    def __init__(self, fields: int, width: int, position_bias: bool = True) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(width, width, bias=False) for _ in range(3))
        self.bias = nn.Parameter(torch.zeros(2 * fields - 1), requires_grad=position_bias)
        position = torch.arange(fields)
        self.register_buffer("distance", position - position[:, None] + fields - 1, persistent=False)

    def weights(self, e: Tensor) -> Tensor:
        """(batch, fields, fields): how much field i attends to field j."""
        # Q K' = e (Wq' Wk) e', which saves projecting every embedding twice.
        form = self.query.weight.T @ self.key.weight / e.shape[-1] ** 0.5
        # The CPU softmax is slow along a short last axis, so the scores are built transposed.
        scores = e @ (e @ form).mT + self.bias[self.distance.T].to(e.dtype)
        return scores.softmax(1).mT

    def forward(self, e: Tensor) -> Tensor:
        return e + self.value(self.weights(e) @ e)


class NormalisedAttention(FieldAttention):
    """LayerNorm before Q and K. Embeddings start so small that, without it, every score is nearly 0."""

    def __init__(self, fields: int, width: int, position_bias: bool = True) -> None:
        super().__init__(fields, width, position_bias)
        self.norm = nn.LayerNorm(width, eps=1e-9)  # a large table's variance is below the usual 1e-5

    def weights(self, e: Tensor) -> Tensor:
        return super().weights(self.norm(e.float()).to(e.dtype))


class MeanPooling(FieldAttention):
    """The control: every field gets the same weight. It has Q and K, unused, so that V starts as in -TR."""

    def weights(self, e: Tensor) -> Tensor:
        rows, fields, _ = e.shape
        return e.new_full((rows, fields, fields), 1 / fields)

    def forward(self, e: Tensor) -> Tensor:
        return e + self.value(e.mean(1, keepdim=True))


LAYERS: dict[Attention, type[FieldAttention]] = {
    True: FieldAttention,
    "normalised": NormalisedAttention,
    "mean": MeanPooling,
}
