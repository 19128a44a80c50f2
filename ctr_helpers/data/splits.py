"""Training, validation and test rows: at random, as in the papers, or by time."""

from typing import NamedTuple

import numpy as np

from ctr_helpers.data.log import Log
from ctr_helpers.errors import InputError

VALID_SHARE = 0.1  # of the training rows, where whole periods would be too many
LATEST_SHARE = 0.08  # by time, hold out the fewest whole periods that have this share of the rows
FEWEST_OF_A_CLASS = 3  # one for each part


class Split(NamedTuple):
    train: np.ndarray
    valid: np.ndarray
    test: np.ndarray

    @property
    def seen(self) -> np.ndarray:
        """All rows but the test rows."""
        return np.sort(np.concatenate([self.train, self.valid]))


def random_split(y: np.ndarray, seed: int = 0, test_share: float = 0.2, valid_share: float = 0.08) -> Split:
    """Stratified, by shares of all rows: by default 80/20, with a tenth of the 80 for validation."""
    if not (test_share > 0 and valid_share > 0 and test_share + valid_share < 1):
        raise InputError(
            f"the shares {test_share} and {valid_share} must be positive and leave training rows."
        )
    of_the_rest = round(valid_share / (1 - test_share), 12)
    y, random = np.asarray(y), np.random.default_rng(seed)
    part = np.zeros(len(y), np.int8)
    for label, name in enumerate(("without a click", "with a click")):
        rows = random.permutation(np.flatnonzero(y == label))
        if len(rows) < FEWEST_OF_A_CLASS:
            raise InputError(f"{len(rows)} of {len(y):,} rows are {name}: too few to train and test on.")
        test = max(round(test_share * len(rows)), 1)
        valid = max(round(of_the_rest * (len(rows) - test)), 1)
        part[rows[:test]], part[rows[test : test + valid]] = 2, 1
    return Split(*(np.flatnonzero(part == index) for index in range(3)))


def latest_periods(periods: np.ndarray) -> np.ndarray:
    return periods >= np.quantile(periods, 1 - LATEST_SHARE, method="higher")


def time_split(log: Log) -> Split:
    """Test on the last periods and validate on those before, or else on the latest training rows."""
    if log.periods is None or log.times is None:
        raise InputError(f"{log.name} has no time column, so it cannot be split by time.")
    is_test = latest_periods(log.periods)
    if is_test.mean() > 0.6:
        raise InputError(f"most of {log.name} lies in its last period, so it cannot be split by time.")
    earlier = np.flatnonzero(~is_test)
    is_valid = latest_periods(log.periods[earlier])
    if is_valid.mean() > 1 / 3:
        order = np.argsort(log.times[earlier], kind="stable")
        is_valid = np.argsort(order) >= (1 - VALID_SHARE) * len(order)
    split = Split(earlier[~is_valid], earlier[is_valid], np.flatnonzero(is_test))
    for name, rows in zip(("training", "validation", "test"), split, strict=True):
        if not 0 < log.y[rows].sum() < len(rows):
            raise InputError(f"split by time, the {name} rows of {log.name} have only one class.")
    return split


def cold_start_groups(log: Log, split: Split) -> dict[str, np.ndarray]:
    """Masks over `split.test`. A user or ad is new if no training or validation row has it."""
    groups = {"all": np.ones(len(split.test), bool)}
    for name, codes in (("new users", log.users), ("new ads", log.ads)):
        if codes is not None:
            groups[name] = ~np.isin(codes[split.test], codes[split.seen])
    return groups
