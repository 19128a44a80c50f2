"""The settings of each network: the run's parameters, over what a search chose."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.data import Split
from ctr_helpers.study.run import Study
from ctr_helpers.training.search import GRID, as_settings, search_sizes

SearchRows = tuple[pd.DataFrame, np.ndarray, Split]
SHARED = {
    "embedding_dim",
    "batch_size",
    "max_epochs",
    "patience",
    "learning_rate",
    "l2",
    "device",
    "precision",
}


def model_settings(study: Study, log_name: str, model: str, rows: SearchRows | None) -> dict[str, Any]:
    """Keyword arguments for `CTRClassifier(model)`. A -TR model takes its baseline's."""
    if not (study.params.search and rows):
        return stored_settings(study, log_name, model)
    trials = search_trials(study, log_name, [model], rows)
    return stored_settings(study, log_name, model) | as_settings(**trials[trials.chosen].iloc[0][list(GRID)])


def search_trials(study: Study, log_name: str, models: Sequence[str], rows: SearchRows) -> pd.DataFrame:
    """Every trial of each model's search, which never sees the test rows."""
    X, y, split = rows
    shared = {"X": X, "y": y, "train": split.train, "valid": split.valid}
    shared |= {"sampler": study.params.search, "trials": study.params.trials}
    tasks = [
        {"model": model, "settings": stored_settings(study, log_name, model)} | shared for model in models
    ]
    results = study.map(search_sizes, tasks, "searches")
    tables = [pd.DataFrame({"model": model} | result) for model, result in zip(models, results, strict=True)]
    return pd.concat(
        [table.assign(chosen=table.index == table["validation log loss"].idxmin()) for table in tables]
    )


def stored_settings(study: Study, log_name: str, model: str) -> dict[str, Any]:
    default, own = (study.params.tuned.get(log, {}).get(model, {}) for log in ("default", log_name))
    sizes = study.params.model_dump(include={"hidden", "dropout"}, exclude_none=True)
    return study.params.model_dump(include=SHARED) | default | own | sizes
