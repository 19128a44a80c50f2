"""MMOE (Ma et al., 2018): experts mixed by a softmax gate. A click log has one task, so one gate."""

from collections.abc import Sequence

from torch import Tensor, nn

from ctr_helpers.models.layers import Architecture, Logit, mlp


class MMOE(Architecture):
    title = "MMOE"
    hidden = (256, 128)

    def __init__(
        self,
        fields: int,
        width: int,
        hidden: Sequence[int],
        dropout: float,
        experts: int = 3,
        tower: int = 64,
    ) -> None:
        super().__init__()
        self.experts = nn.ModuleList(mlp(fields * width, hidden, dropout) for _ in range(experts))
        self.gate = nn.Linear(fields * width, experts, bias=False)
        self.tower = nn.Sequential(mlp(hidden[-1], [tower], dropout), Logit(tower))

    def forward(self, e: Tensor, w: Tensor) -> Tensor:
        x = e.flatten(1)
        shares = self.gate(x).softmax(1).split(1, dim=1)
        return self.tower(sum(share * expert(x) for share, expert in zip(shares, self.experts, strict=True)))
