"""DCN-V2 (Wang et al., 2021): explicit feature crosses beside an MLP."""

from collections.abc import Sequence

from torch import Tensor, nn

from ctr_helpers.models.layers import Architecture, Logit, mlp


class CrossLayer(nn.Module):
    """x' = x0 * (W x + b) + x, where W is a full matrix or has the given rank."""

    def __init__(self, size: int, rank: int | None = None) -> None:
        super().__init__()
        self.down = nn.Linear(size, rank, bias=False) if rank else nn.Identity()
        self.up = nn.Linear(rank or size, size)

    def forward(self, x0: Tensor, x: Tensor) -> Tensor:
        return x0 * self.up(self.down(x)) + x


class DCNv2(Architecture):
    title = "DCN-V2"

    def __init__(
        self,
        fields: int,
        width: int,
        hidden: Sequence[int],
        dropout: float,
        cross_layers: int = 2,
        rank: int | None = None,
    ) -> None:
        super().__init__()
        size = fields * width
        self.crosses = nn.ModuleList(CrossLayer(size, rank) for _ in range(cross_layers))
        self.deep = mlp(size, hidden, dropout)
        self.cross_logit, self.deep_logit = Logit(size), Logit(hidden[-1])

    def forward(self, e: Tensor, w: Tensor) -> Tensor:
        x = x0 = e.flatten(1)
        for cross in self.crosses:
            x = cross(x0, x)
        return self.cross_logit(x) + self.deep_logit(self.deep(x0))
