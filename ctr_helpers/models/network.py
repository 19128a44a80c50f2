"""What surrounds every architecture: embeddings, numeric inputs and optional self-attention."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ctr_helpers.models.attention import LAYERS, Attention
from ctr_helpers.models.layers import Architecture

SMALLEST_FAN = 500  # keeps a tiny vocabulary's embeddings small enough for sums over field pairs


class Network(nn.Module):
    """One table holds every field's values: a row is an embedding followed by a first-order weight.

    `forward` takes the batch's own rows of the table, so that training can update those alone.
    """

    table: Tensor

    def __init__(self, sizes: Sequence[int], numeric: int, width: int, architecture: Architecture) -> None:
        super().__init__()
        self.offsets = torch.tensor([0, *sizes]).cumsum(0)[:-1].numpy()  # where each field's rows start
        bound = (6 / (max(sum(sizes), SMALLEST_FAN) + width)) ** 0.5  # Xavier, over the whole table
        self.register_buffer("table", torch.empty(sum(sizes), width + 1).uniform_(-bound, bound))
        self.table[:, -1] = 0
        # A numeric field's row is its batch-normalised value times a learned vector.
        self.normalise = nn.BatchNorm1d(numeric, affine=False) if numeric else None
        self.directions = nn.Parameter(torch.empty(numeric, width + 1).uniform_(-bound, bound))
        self.architecture = architecture.apply(_xavier)
        self.attention: nn.Module = nn.Identity()
        self.bias = nn.Parameter(torch.zeros(()))

    def add_attention(self, kind: Attention, position_bias: bool) -> None:
        """Added last, so that a -TR model starts from the same weights as its baseline."""
        fields, width = len(self.offsets) + len(self.directions), self.table.shape[1] - 1
        self.attention = LAYERS[kind](fields, width, position_bias).apply(_xavier)

    def embed(self, rows: Tensor, positions: Tensor, numbers: Tensor) -> tuple[Tensor, Tensor]:
        """Embeddings (batch, fields, width) and first-order weights (batch, fields)."""
        vectors, weights, flat = rows[:, :-1].contiguous(), rows[:, -1].contiguous(), positions.flatten()
        e = vectors.index_select(0, flat).unflatten(0, positions.shape)
        w = weights.index_select(0, flat).view(positions.shape)
        if self.normalise is not None:
            z = self.normalise(numbers)
            e = torch.cat([e, z[:, :, None] * self.directions[:, :-1]], 1)
            w = torch.cat([w, z * self.directions[:, -1]], 1)
        if torch.is_autocast_enabled(e.device.type):
            e = e.to(torch.get_autocast_dtype(e.device.type))
        return e, w

    def forward(self, rows: Tensor, positions: Tensor, numbers: Tensor) -> Tensor:
        e, w = self.embed(rows, positions, numbers)
        return self.architecture(self.attention(e), w) + self.bias


def _xavier(module: nn.Module) -> None:
    if isinstance(module, nn.Linear):
        nn.init.xavier_uniform_(module.weight)
        if module.bias is not None:
            nn.init.zeros_(module.bias)
