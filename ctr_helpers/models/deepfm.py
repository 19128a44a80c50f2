"""DeepFM (Guo et al., 2017): a factorization machine and an MLP on shared embeddings."""

from collections.abc import Sequence

from torch import Tensor

from ctr_helpers.models.layers import Architecture, Logit, factorization_machine, mlp


class DeepFM(Architecture):
    title = "DeepFM"

    def __init__(self, fields: int, width: int, hidden: Sequence[int], dropout: float) -> None:
        super().__init__()
        self.deep = mlp(fields * width, hidden, dropout)
        self.logit = Logit(hidden[-1])

    def forward(self, e: Tensor, w: Tensor) -> Tensor:
        return factorization_machine(e, w) + self.logit(self.deep(e.flatten(1)))
