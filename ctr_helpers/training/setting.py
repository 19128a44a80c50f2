"""Whose each training row is and when it happened, and the calibration that follows from it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit

from ctr_helpers.data.encode import Encoded, Encoder
from ctr_helpers.data.history import NEW, STATUS_FIELDS
from ctr_helpers.errors import InputError
from ctr_helpers.training.examples import Examples
from ctr_helpers.training.inputs import Labelled

LATEST_CLICKS = 200  # calibrate on the fewest latest periods that hold this many clicks
SHIFT_VARIANCE = 0.1  # of the prior on how far new users, or new ads, are from their predictions


@dataclass(frozen=True)
class Setting:
    groups: np.ndarray | None = None  # rows that share a level which the features must not be credited with
    periods: np.ndarray | None = None  # given where the model will score later rows

    @classmethod
    def of(cls, rows: Labelled, groups: Any, periods: Any) -> Self:
        for name, values in (("groups", groups), ("periods", periods)):
            if values is not None and len(values) != len(rows.frame):
                raise InputError(f"There are {len(rows.frame)} rows, but {len(values)} {name}.")
        if groups is not None:
            groups = pd.factorize(np.asarray(groups)[rows.rows], use_na_sentinel=False)[0]
        if periods is not None:
            periods = np.unique(np.asarray(periods)[rows.rows], return_inverse=True)[1]
        return cls(groups, periods)

    def __getitem__(self, rows: np.ndarray) -> "Setting":
        return Setting(*(None if part is None else part[rows] for part in (self.groups, self.periods)))

    def latest(self, examples: Examples) -> np.ndarray:
        """The positions of the latest rows with enough of both classes. Without periods, of all rows."""
        if self.periods is None:
            return np.arange(len(examples))
        clicks = np.bincount(self.periods, examples.target * examples.count)
        others = np.bincount(self.periods, examples.count) - clicks
        from_here_on = np.minimum(clicks[::-1].cumsum(), others[::-1].cumsum())[::-1]
        return np.flatnonzero(self.periods >= np.sum(from_here_on >= LATEST_CLICKS) - 1)


def newcomers(encoder: Encoder, rows: Encoded) -> np.ndarray:
    """(rows, status fields): whether the user is new, and whether the ad is, as far as the fields say."""
    fields = [(at, name) for at, name in enumerate(encoder.vocabularies) if name in STATUS_FIELDS]
    is_new = np.zeros((len(rows), len(fields)), bool)
    for column, (at, name) in enumerate(fields):
        if NEW in encoder.vocabularies[name]:
            is_new[:, column] = rows.codes[:, at] == encoder.vocabularies[name].get_loc(NEW) + 1
    return is_new


def calibrating_shifts(logits: np.ndarray, is_new: np.ndarray, examples: Examples) -> np.ndarray:
    """A shift for each column of `is_new`, then one for all rows, so that predicted clicks are observed."""
    design = np.column_stack([is_new, np.ones(len(logits))])
    penalty = np.append(np.full(is_new.shape[1], 1 / SHIFT_VARIANCE), 0)

    def loss(shifts: np.ndarray) -> tuple[float, np.ndarray]:
        z = logits + design @ shifts
        value = examples.count @ (np.logaddexp(0, z) - examples.target * z) + penalty @ shifts**2 / 2
        return value, design.T @ (examples.count * (expit(z) - examples.target)) + penalty * shifts

    start = np.append(np.zeros(is_new.shape[1]), logit(examples.click_rate) - logits.mean())
    return minimize(loss, start, jac=True, method="L-BFGS-B").x
