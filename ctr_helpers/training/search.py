"""Choose a network's layers, units and dropout on validation rows."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.training.classifier import CTRClassifier

GRID: dict[str, list[Any]] = {
    "layers": [2, 3, 4],
    "units": [32, 64, 128, 256, 400],
    "dropout": [0.1, 0.2, 0.3],
}


def search_sizes(
    model: str,
    settings: dict[str, Any],
    X: pd.DataFrame,
    y: np.ndarray,
    train: np.ndarray,
    valid: np.ndarray,
    sampler: str,
    trials: int,
) -> dict[str, np.ndarray]:
    """Each trial's sizes and validation log loss. `grid` tries every combination; `tpe`, `trials` of them."""
    import optuna

    def objective(trial: optuna.Trial) -> float:
        return loss(**{name: trial.suggest_categorical(name, choices) for name, choices in GRID.items()})

    @cache  # TPE may propose the same sizes again
    def loss(**sizes: Any) -> float:
        chosen: dict[str, Any] = settings | as_settings(**sizes) | {"stop_on": "log_loss"}
        estimator = CTRClassifier(model, numeric=list(X.select_dtypes("floating")), **chosen)
        return min(estimator.fit(X.iloc[train], y[train], validation=(X.iloc[valid], y[valid])).history_)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    if sampler == "grid":
        search = optuna.create_study(sampler=optuna.samplers.GridSampler(GRID, seed=0))
    else:
        search = optuna.create_study(
            sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=max(4, trials // 2))
        )
    search.optimize(objective, n_trials=None if sampler == "grid" else trials)
    table = pd.DataFrame([trial.params | {"validation log loss": trial.value} for trial in search.trials])
    return {name: column.to_numpy() for name, column in table.drop_duplicates().items()}


def as_settings(layers: Any, units: Any, dropout: Any) -> dict[str, Any]:
    return {"hidden": [int(units)] * int(layers), "dropout": float(dropout)}
