"""DIFM (Lu et al., 2020): a factorization machine whose fields are rescaled for each input."""

from collections.abc import Sequence

from torch import Tensor, nn

from ctr_helpers.models.attention import FieldAttention
from ctr_helpers.models.layers import Architecture, factorization_machine, mlp


class DIFM(Architecture):
    title = "DIFM"

    def __init__(self, fields: int, width: int, hidden: Sequence[int], dropout: float) -> None:
        super().__init__()
        self.vector_wise = nn.Sequential(
            FieldAttention(fields, width, position_bias=False),
            nn.Flatten(),
            nn.Linear(fields * width, fields, bias=False),
        )
        self.bit_wise = nn.Sequential(
            nn.Flatten(),
            mlp(fields * width, hidden, dropout),
            nn.Linear(hidden[-1], fields, bias=False),
        )

    def forward(self, e: Tensor, w: Tensor) -> Tensor:
        # The 1 is a fixed bias: training starts from a plain FM, not from all-zero factors.
        factor = 1 + self.vector_wise(e).float() + self.bit_wise(e).float()  # (batch, fields)
        return factorization_machine(e * factor.to(e.dtype)[:, :, None], w * factor)
