"""The residual DNN of SELM-CTR (Ali et al., 2026): a projected skip around the second layer."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from ctr_helpers.errors import InputError
from ctr_helpers.models.layers import Architecture, Dropout, Logit


class ResidualDNN(Architecture):
    title = "DNN"
    hidden = (512, 256, 128)

    def __init__(self, fields: int, width: int, hidden: Sequence[int], dropout: float) -> None:
        super().__init__()
        if len(hidden) < 2:
            raise InputError(f"The residual DNN needs at least two hidden layers, not {tuple(hidden)}.")
        self.first, self.second, *rest = (
            nn.Sequential(nn.Linear(before, after), nn.ReLU(), nn.BatchNorm1d(after), Dropout(dropout))
            for before, after in pairwise([fields * width, *hidden])
        )
        self.skip = nn.Linear(hidden[0], hidden[1], bias=False)
        self.rest = nn.Sequential(*rest, Logit(hidden[-1]))

    def forward(self, e: Tensor, w: Tensor) -> Tensor:
        h = self.first(e.flatten(1))
        return self.rest(self.second(h) + self.skip(h))
