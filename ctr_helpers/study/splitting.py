"""How a run divides a log, and the features that go with each split."""

import numpy as np
import pandas as pd

from ctr_helpers.data import Log, Split, random_split, time_split
from ctr_helpers.errors import InputError
from ctr_helpers.study.run import Study


def split_at_random(study: Study, log: Log, replicate: int = 0) -> Split:
    params = study.params
    return random_split(log.y, params.seed + replicate, params.test_share, params.valid_share)


def splits_by_time(log: Log) -> bool:
    try:
        time_split(log)
    except InputError:
        return False
    return True


def features_and_split(
    study: Study, log: Log, by_time: bool = False, replicate: int = 0
) -> tuple[pd.DataFrame, Split]:
    split = time_split(log) if by_time else split_at_random(study, log, replicate)
    return log.features(study.params.features, calendar=not by_time, history_from=split.seen), split


def search_rows(study: Study, log: Log) -> tuple[pd.DataFrame, np.ndarray, Split] | None:
    """Both splits use the searched sizes, so the search sees the test rows of neither."""
    if not study.params.search:
        return None
    X, split = features_and_split(study, log)
    later = time_split(log).test if splits_by_time(log) else np.empty(0, int)
    return X, log.y, Split(np.setdiff1d(split.train, later), np.setdiff1d(split.valid, later), split.test)
