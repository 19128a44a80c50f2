"""GDCN (Wang et al., 2023): gated feature crosses beside an MLP."""

from collections.abc import Sequence

from torch import Tensor, nn

from ctr_helpers.models.layers import Architecture, Logit, mlp


class GatedCrossLayer(nn.Module):
    """c' = c0 * (Wc c + b) * sigmoid(Wg c) + c."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.cross = nn.Linear(size, size)
        self.gate = nn.Linear(size, size, bias=False)

    def forward(self, c0: Tensor, c: Tensor) -> Tensor:
        return c0 * self.cross(c) * self.gate(c).sigmoid() + c


class GDCN(Architecture):
    title = "GDCN"
    learning_rate = 1e-4

    def __init__(
        self, fields: int, width: int, hidden: Sequence[int], dropout: float, cross_layers: int = 2
    ) -> None:
        super().__init__()
        size = fields * width
        self.crosses = nn.ModuleList(GatedCrossLayer(size) for _ in range(cross_layers))
        self.deep = mlp(size, hidden, dropout, activation=lambda: nn.LeakyReLU(0.1))
        self.cross_logit, self.deep_logit = Logit(size), Logit(hidden[-1])

    def forward(self, e: Tensor, w: Tensor) -> Tensor:
        c = c0 = e.flatten(1)
        for cross in self.crosses:
            c = cross(c0, c)
        return self.cross_logit(c) + self.deep_logit(self.deep(c0))
