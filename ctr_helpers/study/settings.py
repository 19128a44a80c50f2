"""The settings of each network: a recipe, then what a search chose, then the run's own parameters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.data import Split
from ctr_helpers.models import portable
from ctr_helpers.study.run import Study
from ctr_helpers.training.search import GRID, as_settings, search_sizes

SearchRows = tuple[pd.DataFrame, np.ndarray, Split]
RECIPE_TITLES = {"paper": "the paper's recipe", "ours": "our recipe"}
SHARED = {"embedding_dim", "batch_size", "max_epochs", "patience", "learning_rate"}
RECIPES: dict[str, dict[str, Any]] = {
    "paper": {"l2": 0.0, "averaging": 0.0, "hide_rate": 0.0, "min_count": 1, "merge_rows": False},
    "ours": {"l2": 0.003, "averaging": 0.95, "hide_rate": 0.02, "min_count": 2, "merge_rows": True},
}


def recipe_settings(study: Study, recipe: str | None = None) -> dict[str, Any]:
    """A parameter that is set applies to both recipes."""
    chosen = RECIPES[recipe or study.params.recipe]
    return chosen | study.params.model_dump(include=set(chosen), exclude_none=True)


def is_papers_recipe(study: Study, recipe: str | None = None) -> bool:
    return recipe_settings(study, recipe) == RECIPES["paper"]


def stored_settings(study: Study, log_name: str, model: str, recipe: str | None = None) -> dict[str, Any]:
    settings = study.params.model_dump(include=SHARED) | recipe_settings(study, recipe)
    for log in ("default", log_name):
        settings |= study.params.tuned.get(log, {}).get(model, {})
    return settings | study.params.model_dump(include={"hidden", "dropout"}, exclude_none=True)


def model_settings(
    study: Study, log_name: str, model: str, rows: SearchRows | None, recipe: str | None = None
) -> dict[str, Any]:
    """Keyword arguments for `CTRClassifier(model)`. A -TR model takes its baseline's."""
    settings = stored_settings(study, log_name, model, recipe)
    if study.params.search and rows:
        trials = search_trials(study, log_name, [model], rows, recipe)
        settings |= as_settings(**trials[trials.chosen].iloc[0][list(GRID)])
    return settings


def search_trials(
    study: Study, log_name: str, models: Sequence[str], rows: SearchRows, recipe: str | None = None
) -> pd.DataFrame:
    """Every trial of each model's search, which never sees the test rows."""
    X, y, split = rows
    shared = {"X": X, "y": y, "train": split.train, "valid": split.valid}
    shared |= {"sampler": study.params.search, "trials": study.params.trials}
    tasks = [
        {
            "model": portable(model),
            "settings": study.hardware | stored_settings(study, log_name, model, recipe),
            **shared,
        }
        for model in models
    ]
    tables = []
    for model, result in zip(models, study.map(search_sizes, tasks, "searches"), strict=True):
        table = pd.DataFrame({"model": model, **result})
        tables.append(table.assign(chosen=table.index == table["validation log loss"].idxmin()))
    return pd.concat(tables)
