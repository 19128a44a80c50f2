"""The training loop, over an integer matrix that may be memory-mapped."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy.special import entr, logit
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from ctr_helpers.data.encode import Encoded
from ctr_helpers.errors import InputError
from ctr_helpers.evaluation.metrics import auc
from ctr_helpers.models.network import Network
from ctr_helpers.training.examples import Examples
from ctr_helpers.training.hardware import autocast, flushing_denormals, keep_freed_memory
from ctr_helpers.training.row_adam import RowAdam

CHECK_ROWS = 2_000_000  # large logs peak within an epoch, so validate at least this often
AVERAGED_PER_STEP = 500_000  # a table of more numbers than this is averaged less often
SCORING_BATCH = 2048
DIVERGED = 3  # times the log loss of a constant


@dataclass(frozen=True)
class Schedule:
    batch_size: int
    max_epochs: int
    max_checks: int | None
    patience: int | None
    learning_rate: float
    l2: float
    hide_rate: float
    averaging: float
    stop_on: str
    precision: str
    random_state: int
    verbose: bool


@flushing_denormals()
def train(network: Network, examples: Examples, valid: Examples, schedule: Schedule) -> list[float]:
    """Leave `network` as it was at its best validation score, or at its last without `patience`.

    Returns the score at each check.
    """
    keep_freed_memory()
    rng = np.random.default_rng(schedule.random_state)
    device = network.table.device
    dense = torch.optim.Adam(network.parameters(), schedule.learning_rate, fused=True)
    sparse = RowAdam(network.table, schedule.learning_rate)
    average = copy.deepcopy(network) if schedule.averaging else network
    stride = 1 + network.table.numel() // AVERAGED_PER_STEP
    mean_count = float(examples.count.mean())
    patience = None if schedule.max_checks else schedule.patience
    history: list[float] = []

    for step, (index, check) in enumerate(_batches(len(examples), schedule, rng), start=1):
        batch = examples[index]
        batch.rows.codes[rng.random(batch.rows.codes.shape, np.float32) < schedule.hide_rate] = 0
        ids, rows, positions, numbers = look_up(network, batch.rows)
        with autocast(device, schedule.precision):
            logits = network(rows.requires_grad_(), positions, numbers)
        target, weight = (
            torch.tensor(values, dtype=torch.float32, device=device)
            for values in (batch.target, batch.count / mean_count)
        )
        loss = binary_cross_entropy_with_logits(logits, target, weight)
        if schedule.l2:
            loss = loss + schedule.l2 * rows.square().sum()
        dense.zero_grad()
        loss.backward()
        dense.step()
        sparse.step(ids, rows)
        if schedule.averaging and (check or step % stride == 0):
            _follow(average, network, max(1 - schedule.averaging**stride, min(1, stride / step)))

        if check:
            history.append(_validation_loss(average, valid, schedule))
            network.train()
            since_best = len(history) - 1 - int(np.argmin(history))
            if since_best == 0 or patience is None:
                kept = copy.deepcopy(average.state_dict())
            if len(history) == schedule.max_checks or since_best == patience:
                break
    network.load_state_dict(kept)
    network.eval()
    _refuse_divergence(network, examples, schedule)
    return history


def look_up(network: Network, batch: Encoded) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The distinct table ids in a batch, their rows, each cell's position among them, and the numbers."""
    positions, distinct = pd.factorize((batch.codes + network.offsets).ravel())
    ids, cells, numbers = (
        torch.as_tensor(array, device=network.table.device)
        for array in (distinct, positions.reshape(batch.codes.shape), np.array(batch.numbers))
    )
    return ids, network.table.index_select(0, ids), cells, numbers


@torch.no_grad()
def predict_logits(network: Network, rows: Encoded, precision: str) -> np.ndarray:
    network.eval()
    logits = np.empty(len(rows), np.float32)
    with autocast(network.table.device, precision):
        for start in range(0, len(rows), SCORING_BATCH):
            part = slice(start, start + SCORING_BATCH)
            logits[part] = network(*look_up(network, rows[part])[1:]).cpu().numpy()
    return logits


def _batches(size: int, schedule: Schedule, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, bool]]:
    """Shuffled row positions, and whether to validate after them."""
    # A last batch of one row joins the one before it: batch normalisation needs two.
    cuts = range(schedule.batch_size, size - 1, schedule.batch_size)
    every = max(1, CHECK_ROWS // schedule.batch_size)
    for epoch in range(schedule.max_epochs):
        batches = np.split(rng.permutation(size), cuts)
        progress = tqdm(batches, f"epoch {epoch + 1}", leave=False, delay=2, disable=not schedule.verbose)
        for step, index in enumerate(progress, start=1):
            yield index, step % every == 0 or step == len(batches)


@torch.no_grad()
def _follow(average: Network, network: Network, share: float) -> None:
    for old, new in zip(average.state_dict().values(), network.state_dict().values(), strict=True):
        if old.is_floating_point():
            old.lerp_(new, share)


def _refuse_divergence(network: Network, examples: Examples, schedule: Schedule) -> None:
    """Judged on training rows, where a model that has merely overfitted does well."""
    sample = examples[:: 1 + len(examples) // SCORING_BATCH]
    loss = sample.log_loss(predict_logits(network, sample.rows, schedule.precision))
    rate = examples.click_rate
    constant = max(sample.log_loss(np.full(len(sample), logit(rate))), entr(rate) + entr(1 - rate))
    if loss > DIVERGED * constant:
        raise InputError(
            f"Training diverged: log loss is {loss:.3g} on training rows; a constant has {constant:.3g}."
            " Lower learning_rate."
        )


def _validation_loss(network: Network, valid: Examples, schedule: Schedule) -> float:
    logits = predict_logits(network, valid.rows, schedule.precision)
    if not np.isfinite(logits).all():
        raise InputError("Training collapsed: the scores are not finite. Lower learning_rate.")
    if len(valid) > 1 and np.ptp(logits) == 0:
        raise InputError("Training collapsed: every validation row gets the same score. Lower learning_rate.")
    if schedule.stop_on == "log_loss":
        return valid.log_loss(logits)
    position, label, weight = valid.binary()
    return 1 - auc(label, logits[position], weight)
