"""Hold rows out as a model will meet them: later periods, and groups that it has never seen."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ctr_helpers.data.repeats import MOSTLY_DISTINCT
from ctr_helpers.data.splits import latest_periods
from ctr_helpers.training.examples import Examples
from ctr_helpers.training.setting import Setting

ENOUGH_CLICKS = 3000  # held out, over all folds; no further fold is fitted
FEWEST_GROUPS = 20  # fewer cannot be held out without a lottery


class Fold(NamedTuple):
    train: np.ndarray
    valid: np.ndarray
    is_stranger: np.ndarray  # for each of `valid`: whether its whole group was held out


def units(examples: Examples, groups: np.ndarray | None) -> np.ndarray:
    """Rows with one number stay on one side: a group's, or else equal rows, unless all rows are common."""
    if groups is not None and len(np.unique(groups)) >= FEWEST_GROUPS:
        return groups
    distinct, position = examples.rows.distinct()
    are_counts = np.any(examples.count != 1) and len(distinct) >= FEWEST_GROUPS
    if are_counts or len(distinct) >= MOSTLY_DISTINCT * len(examples):
        return position
    return np.arange(len(examples))


def folds(examples: Examples, setting: Setting, count: int, seed: int) -> Iterator[Fold]:
    """Each fold holds out its share of the units, and the latest periods of all the others."""
    unit = units(examples, setting.groups)
    part = (np.random.default_rng(seed).permutation(unit.max() + 1) % count)[unit]
    is_late = np.zeros(len(examples), bool)
    if setting.periods is not None and latest_periods(setting.periods).mean() <= 1 / 3:
        is_late = latest_periods(setting.periods)
    held_out = 0
    for number in range(count):
        is_valid = is_late | (part == number)
        train, valid = np.flatnonzero(~is_valid), np.flatnonzero(is_valid)
        if all(len(np.unique(examples.target[rows])) > 1 for rows in (train, valid)):
            yield Fold(train, valid, part[valid] == number)
            held_out += rarer_rows(examples.target[part == number])
        if held_out >= ENOUGH_CLICKS:
            return


def rarer_rows(y: np.ndarray) -> int:
    return int(min(np.sum(y > 0), np.sum(y < 1)))
