"""Adam on just the table rows that a batch touches."""

import torch
from torch import Tensor
from torch.optim.adam import adam


class RowAdam:
    """The rule of `torch.optim.SparseAdam`, through the much faster fused dense kernel."""

    def __init__(self, table: Tensor, learning_rate: float) -> None:
        self.tensors = (table, torch.zeros_like(table), torch.zeros_like(table))
        self.steps = torch.zeros((), device=table.device)
        self.learning_rate = learning_rate

    @torch.no_grad()
    def step(self, ids: Tensor, rows: Tensor) -> None:
        """`rows` is `table[ids]`, with its gradient; `ids` are distinct."""
        assert rows.grad is not None
        mean, square = (moment.index_select(0, ids) for moment in self.tensors[1:])
        adam(
            [rows], [rows.grad], [mean], [square], [], [self.steps], fused=True, lr=self.learning_rate,
            beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False,
        )  # fmt: skip
        for whole, part in zip(self.tensors, (rows, mean, square), strict=True):
            whole.index_copy_(0, ids, part)
