"""Fit named models on each log of a run. Every fit is cached with its model, so notebooks share them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.data import Log, Split
from ctr_helpers.ensemble import SoftmaxEnsemble, make_model, parse_model, softmax_weights
from ctr_helpers.errors import InputError, nearest
from ctr_helpers.evaluation import Comparison, log_loss
from ctr_helpers.jobs import Result
from ctr_helpers.study.fit_task import fit_and_score
from ctr_helpers.study.run import Study
from ctr_helpers.study.settings import model_settings
from ctr_helpers.study.splitting import features_and_split, search_rows, splits_by_time
from ctr_helpers.training import Estimator

CLASSICAL = ("logistic", "xgboost")
WITHOUT_SEED = ("logistic", "hierarchical")
REFERENCES = {"constant": "Constant", "truth": "True probability"}


@dataclass(frozen=True, eq=False, repr=False)
class Fits:
    """Models fitted on one split of one log. `tasks` and `results` hold a list of seeds for each name."""

    study: Study
    log: Log
    X: pd.DataFrame
    split: Split
    recipe: str
    tasks: dict[str, list[dict[str, Any]]]
    results: dict[str, list[Result]]
    members: Sequence[str] = field(default_factory=tuple)  # of the ensemble, if there is one

    def __repr__(self) -> str:
        return f"Fits of {', '.join(self.names)} on {self.log.name}: {self.size}"

    @property
    def names(self) -> list[str]:
        return [*self.results, "ensemble"] if self.members else list(self.results)

    @property
    def size(self) -> str:
        return f"{len(self.log):,} rows, {len(self.split.test):,} for testing"

    def model(self, name: str, seed: int = 0) -> Estimator:
        """A fitted model, loaded from the cache, or fitted again if the cache did not keep it."""
        name, valid = parse_model(name).name, self.split.valid
        if name not in self.names:
            raise InputError(f"{name} was not fitted here.{nearest(name, self.names)}")
        if name == "ensemble":
            members = {member: self.model(member, seed) for member in self.members}
            return SoftmaxEnsemble.of(members, self.X.iloc[valid], self.log.y[valid])
        if seed not in range(len(self.tasks[name])):
            raise InputError(f"{name} was fitted with seeds 0 to {len(self.tasks[name]) - 1}, not {seed}.")
        (result,) = self.study.map(fit_and_score, [self.tasks[name][seed]], name, keep_models=True)
        return Estimator.load(result["model"])

    def by_seed(self, name: str, part: str) -> np.ndarray:
        """One of `fit_and_score`'s results, such as the "valid" or "test" probabilities, for every seed."""
        if name == "ensemble":
            members = np.stack([self.by_seed(member, part) for member in self.members], axis=2)
            return np.einsum("srm,sm->sr", members, self.weights.to_numpy())  # seeds, rows, members
        return np.stack([result[part] for result in self.results[name]])

    def attention(self, name: str) -> pd.DataFrame:
        """The mean over validation rows and seeds."""
        return pd.DataFrame(self.by_seed(name, "attention").mean(0), self.X.columns, self.X.columns)

    @cached_property
    def weights(self) -> pd.DataFrame:
        """The ensemble's, as (seeds, members): each seed's models are weighted on the validation rows."""
        valid = np.stack([self.by_seed(member, "valid") for member in self.members], axis=2)
        y = self.log.y[self.split.valid]
        return pd.DataFrame([softmax_weights(p, y) for p in valid], columns=self.members)

    @property
    def best_member(self) -> str:
        """The one with the lowest validation loss: choosing on test rows would flatter it."""
        y = self.log.y[self.split.valid]
        return min(self.members, key=lambda name: log_loss(y, self.by_seed(name, "valid")))

    @cached_property
    def comparison(self) -> Comparison:
        """On the test rows, with the constant predictor and, for a simulated log, the true probability."""
        log, test = self.log, self.split.test
        base_rate = float(log.y[self.split.train].mean())
        predictions = {"constant": np.full(len(test), base_rate)}
        predictions |= {name: self.by_seed(name, "test") for name in self.names}
        if log.true_probability is not None:
            predictions["truth"] = log.true_probability[test]
        return Comparison(
            log.y[test],
            predictions,
            None if log.users is None else log.users[test],
            resamples=self.study.params.resamples,
            base_rate=base_rate,
            titles={name: parse_model(name).title for name in self.names} | REFERENCES,
        )


class ByLog(dict[str, Fits]):
    """The fits on each log, and their tables one below the other."""

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.values())) or "No fits."

    def metrics(self) -> pd.DataFrame:
        return by_log({name: fits.comparison.metrics() for name, fits in self.items()})

    def gains(self, pairs: Mapping[str, str]) -> pd.DataFrame:
        return by_log({name: fits.comparison.gains(pairs) for name, fits in self.items()})

    def with_ensemble(self, members: Sequence[str]) -> "ByLog":
        return ByLog({name: replace(fits, members=tuple(members)) for name, fits in self.items()})


def by_log(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    parts = [table.assign(log=name)[["log", *table]] for name, table in tables.items()]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def fit_models(
    study: Study, models: Sequence[str], *, seeds: int | None = None, by_time: bool = False, **changes: Any
) -> ByLog:
    """`changes` are applied to the networks' settings, and may name another `recipe`."""
    fits = ByLog()
    for name, log in study.logs.items():
        if by_time and not splits_by_time(log):
            print(f"{name} cannot be split by time (notebook 01 says why), so it is left out here.")
            continue
        X, split = features_and_split(study, log, by_time)
        fits[name] = fit_on_split(study, log, X, split, models, range(seeds or study.params.seeds), **changes)
    return fits


def fit_on_split(
    study: Study,
    log: Log,
    X: pd.DataFrame,
    split: Split,
    models: Sequence[str],
    seeds: range,
    recipe: str | None = None,
    **changes: Any,
) -> Fits:
    # Another sample of a log takes the sizes that were chosen on the first.
    searched = search_rows(study, study.log(log.name))
    tasks: dict[str, list[dict[str, Any]]] = {}
    for model in map(parse_model, models):
        settings, own_split = {}, split
        if model.architecture:
            settings = model_settings(study, log.name, model.architecture, searched, recipe) | changes
        else:
            what = f"Training the models that are not networks on {log.name}"
            own_split = split._replace(train=study.at_most("classical_rows", split.train, what))
        tasks[model.name] = []
        for seed in seeds[:1] if model.name in WITHOUT_SEED else seeds:
            estimator = make_model(model.name, **settings, random_state=seed)
            tasks[model.name].append({"estimator": estimator, "X": X, "y": log.y, "split": own_split})
    arrived = iter(study.map(fit_and_score, [task for own in tasks.values() for task in own], log.name))
    results = {name: [next(arrived) for _ in own] for name, own in tasks.items()}
    return Fits(study, log, X, split, recipe or study.params.recipe, tasks, results)
