"""The settings of each network: the run's parameters, over what a search chose."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.data import Split
from ctr_helpers.study.run import Study
from ctr_helpers.training.search import GRID, as_settings, search_sizes

SHARED = {"embedding_dim", "batch_size", "max_epochs", "patience", "learning_rate", "device", "precision"}


def model_settings(
    study: Study, log_name: str, model: str, X: pd.DataFrame, y: np.ndarray, split: Split
) -> dict[str, Any]:
    """Keyword arguments for `CTRClassifier(model)`. A -TR model takes its baseline's."""
    params = study.params
    if params.search:
        trials = search_trials(study, [model], X, y, split)
        chosen = as_settings(**trials[trials.chosen].iloc[0][list(GRID)])
    else:
        chosen = params.tuned.get(log_name, {}).get(model, {})
        chosen = chosen | params.model_dump(include={"hidden", "dropout"}, exclude_none=True)
    return params.model_dump(include=SHARED) | chosen


def search_trials(
    study: Study, models: Sequence[str], X: pd.DataFrame, y: np.ndarray, split: Split
) -> pd.DataFrame:
    """Every trial of each model's search, which never sees the test rows."""
    shared = {
        "settings": study.params.model_dump(include=SHARED),
        "X": X,
        "y": y,
        "train": split.train,
        "valid": split.valid,
        "sampler": study.params.search,
        "trials": study.params.trials,
    }
    results = study.map(search_sizes, [{"model": model} | shared for model in models], "searches")
    tables = [pd.DataFrame({"model": model} | result) for model, result in zip(models, results, strict=True)]
    return pd.concat(
        [table.assign(chosen=table.index == table["validation log loss"].idxmin()) for table in tables]
    )
