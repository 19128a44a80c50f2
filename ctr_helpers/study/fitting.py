"""Fit paper A's models on every log of a run. Each fit is cached, so notebooks share them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.data import Log, Split, random_split, time_split
from ctr_helpers.ensemble import model_title, softmax_weights
from ctr_helpers.ensemble.fits import fit_and_score
from ctr_helpers.errors import InputError
from ctr_helpers.jobs import Arrays
from ctr_helpers.models import MODELS
from ctr_helpers.study.contest import Contest
from ctr_helpers.study.run import Study
from ctr_helpers.study.settings import SearchRows, model_settings, search_trials

CLASSICAL = ("logistic", "xgboost")
ENSEMBLE = model_title("ensemble")


def baselines(study: Study) -> list[str]:
    return list(study.params.models)


def variants(study: Study) -> list[str]:
    return [f"{name}_tr" for name in study.params.models]


def paired(study: Study) -> list[str]:
    return [name for pair in zip(baselines(study), variants(study), strict=True) for name in pair]


def split_at_random(study: Study, log: Log) -> Split:
    params = study.params
    return random_split(log.y, params.seed, test_share=params.test_share, valid_share=params.valid_share)


def prepare(
    study: Study, log: Log, by_time: bool = False, features: str | None = None
) -> tuple[pd.DataFrame, Split]:
    split = time_split(log) if by_time else split_at_random(study, log)
    return log.features(
        features or study.params.features, calendar=not by_time, history_from=split.seen
    ), split


def splits_by_time(log: Log) -> bool:
    try:
        time_split(log)
    except InputError:
        return False
    return True


def search_rows(study: Study, log: Log) -> SearchRows | None:
    """Both splits use the searched sizes, so the search sees the test rows of neither."""
    if not study.params.search:
        return None
    X, split = prepare(study, log)
    later = time_split(log).test if splits_by_time(log) else np.empty(0, int)
    return X, log.y, Split(np.setdiff1d(split.train, later), np.setdiff1d(split.valid, later), split.test)


def fit_models(
    study: Study, models: Sequence[str], *, seeds: int | None = None, by_time: bool = False, **changes: Any
) -> list[Contest]:
    """One contest for each log. `changes` are applied to the networks' settings."""
    contests = []
    for name, log in study.logs.items():
        if by_time and not splits_by_time(log):
            print(f"{name} cannot be split by time (notebook 01 says why), so it is left out here.")
            continue
        X, split = prepare(study, log, by_time)
        networks = {model: model.removesuffix("_tr") for model in models if model not in CLASSICAL}
        rows = search_rows(study, log)
        settings = {
            model: model_settings(study, name, base, rows) | changes for model, base in networks.items()
        }
        counts = dict.fromkeys(models, seeds or study.params.seeds) | {"logistic": 1}  # it has no randomness
        runs = [(model, seed) for model in models for seed in range(counts[model])]
        train = dict.fromkeys(networks, split.train)
        if classical := [model for model in models if model in CLASSICAL]:
            what = f"Training logistic regression and XGBoost on {name}"
            train |= dict.fromkeys(classical, study.at_most("classical_rows", split.train, what))
        tasks = [
            {"model": model, "settings": settings.get(model, {}) | {"random_state": seed}, "X": X, "y": log.y}
            | split._replace(train=train[model])._asdict()
            for model, seed in runs
        ]
        fits: dict[str, list[Arrays]] = {model_title(model): [] for model in models}
        for (model, _), result in zip(runs, study.map(fit_and_score, tasks, name), strict=True):
            fits[model_title(model)].append(result)
        contests.append(
            gather(Contest(name, log, split, study.params.resamples, study.params.features), fits, X.columns)
        )
    return contests


def gather(contest: Contest, fits: Mapping[str, list[Arrays]], fields: Sequence[str]) -> Contest:
    def stacked(part: str) -> dict[str, np.ndarray]:
        return {
            title: np.stack([fit[part] for fit in seeds]) for title, seeds in fits.items() if part in seeds[0]
        }

    maps = {
        title: pd.DataFrame(found.mean(0), fields, fields) for title, found in stacked("attention").items()
    }
    return replace(contest, test=stacked("test"), valid=stacked("valid"), attention=maps)


def add_ensemble(study: Study, contests: Sequence[Contest]) -> list[Contest]:
    """For each seed, weight that seed's -TR models on the validation rows."""
    members, combined = [model_title(name) for name in variants(study)], []
    for contest in contests:
        valid, test = (
            np.stack([part[title] for title in members], 2) for part in (contest.valid, contest.test)
        )
        weights = np.stack([softmax_weights(p, contest.log.y[contest.split.valid]) for p in valid])
        mixed = {ENSEMBLE: np.einsum("srm,sm->sr", test, weights)}  # seeds, rows, members
        combined.append(
            replace(contest, test=contest.test | mixed, weights=pd.DataFrame(weights, columns=members))
        )
    return combined


def chosen_sizes(study: Study) -> pd.DataFrame:
    """The layers and dropout that each baseline uses. With `search` on, every trial is saved too."""
    rows = []
    for name, log in study.logs.items():
        searched = search_rows(study, log)
        if searched:
            trials = search_trials(study, name, baselines(study), searched)
            study.table(
                trials, f"baseline_search_{name}", f"Every trial of the search on {name}'s validation rows."
            )
        for model in baselines(study):
            settings = model_settings(study, name, model, searched)
            hidden = " × ".join(map(str, settings.get("hidden") or MODELS[model].hidden))
            dropout = str(settings.get("dropout", "default"))
            rows.append(
                {"log": name, "model": model_title(model), "hidden layers": hidden, "dropout": dropout}
            )
    return pd.DataFrame(rows)
