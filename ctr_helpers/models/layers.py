"""Pieces that several architectures share."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import ClassVar

import torch
from torch import Tensor, nn


class Architecture(nn.Module):
    """Built as `cls(fields, width, hidden, dropout, **options)`; called as `model(e, w)`.

    `e` is (batch, fields, width), the embeddings; `w` is (batch, fields), the first-order weights.
    The result is (batch,) logits.
    """

    title: ClassVar[str]
    saved_as: ClassVar[str]  # the name that `register` gave it
    hidden: ClassVar[tuple[int, ...]] = (400, 400, 400)  # default layer sizes
    learning_rate: ClassVar[float] = 1e-3


class Dropout(nn.Module):
    """Dropout whose mask is a random window on a pool drawn once.

    On a CPU, drawing a fresh mask costs more than the layer that it follows.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.pool = torch.empty(0)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.rate == 0:
            return x
        size = x.numel()
        if len(self.pool) < 2 * size:
            keep = torch.rand(2 * size + 2**16, device=x.device) >= self.rate
            self.pool = (keep / (1 - self.rate)).to(x.dtype)
        start = int(torch.randint(len(self.pool) - size, ()))
        return x * self.pool[start : start + size].view(x.shape)


class Logit(nn.Linear):
    """The output layer, in float32: bf16 would leave only a few hundred distinct scores."""

    def __init__(self, inputs: int) -> None:
        super().__init__(inputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            return x.float() @ self.weight[0] + self.bias


def mlp(
    inputs: int,
    hidden: Sequence[int],
    dropout: float,
    activation: Callable[[], nn.Module] = partial(nn.ReLU, inplace=True),  # noqa: B008
) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise([inputs, *hidden]):
        layers += [nn.Linear(before, after), activation(), Dropout(dropout)]
    return nn.Sequential(*layers)


def factorization_machine(e: Tensor, w: Tensor) -> Tensor:
    """sum_i w_i + sum_{i<j} <e_i, e_j>, in float32 because the two squares nearly cancel."""
    e = e.float()
    return w.sum(1) + 0.5 * (e.sum(1).square().sum(1) - e.square().sum((1, 2)))
