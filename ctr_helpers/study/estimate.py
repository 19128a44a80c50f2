"""How long a notebook will take on large logs, from a short trial on this machine."""

import time

import numpy as np

from ctr_helpers.data import Log
from ctr_helpers.ensemble import make_model
from ctr_helpers.models import MODELS
from ctr_helpers.study.run import Study
from ctr_helpers.study.settings import stored_settings

LARGE_LOG = 300_000
TRIAL_ROWS = 10_000
ROWS_TO_CONVERGE = 600_000  # early stopping came after about this many training rows, plus `patience` epochs


def announce_time(study: Study) -> None:
    """Print an estimate when the run is on the Kaggle files or on a large custom log."""
    params = study.params
    if params.source != "kaggle" and not params.log:
        return
    count, few = len(params.models), params.ablation_seeds
    # Fits of each network beyond those that earlier notebooks leave in the cache.
    models, fits = {
        "02": (params.models, params.seeds + params.trials * bool(params.search)),
        "03": (params.models, params.seeds + few),
        "04": (params.models, 1 + 2 * few + 3 * len(params.feature_sets) / count),
        "05": (params.stack_models, params.folds * (7 + params.random_draws)),
    }.get(study.notebook[:2], ([], 0))
    if not fits:
        if params.source == "kaggle":
            print("Estimated time: minutes. This notebook trains no model on the full logs.")
        return
    stacking = study.notebook.startswith("05")
    logs = {name: study.log(name) for name in study.log_names[: 1 if stacking else None]}
    if params.source != "kaggle" and max(map(len, logs.values())) < LARGE_LOG:
        return
    seconds = 0.0
    for name, log in logs.items():
        rows = 0.72 * min(len(log), stacking and params.stack_rows or len(log))
        trained = min(params.max_epochs * rows, ROWS_TO_CONVERGE + params.patience * rows)
        for model in (model for model in models if model.removesuffix("_tr") in MODELS):
            seconds += (
                fits
                * trained
                * _seconds_per_row(study, name, log, model, "all" if stacking else params.features)
            )
    print(f"Estimated time: about {max(seconds / 60, 1):,.0f} min on this machine. Cached fits take none.")


def _seconds_per_row(study: Study, name: str, log: Log, model: str, features: str) -> float:
    sample = log.take(np.random.default_rng(0).choice(len(log), min(len(log), TRIAL_ROWS), replace=False))
    X, network = sample.features(features), model.removesuffix("_tr")
    settings = stored_settings(study, name, network) | {"max_epochs": 1, "merge_rows": False}
    labels = np.arange(len(X)) % 2  # only the time matters, and real clicks may be too rare
    for _ in range(2):  # the first fit pays for imports
        started = time.perf_counter()
        make_model(network, numeric=list(X.select_dtypes("floating")), **settings).fit(X, labels)
    return (time.perf_counter() - started) / len(X)
