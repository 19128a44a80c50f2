"""What every step of notebook 05 shares: one log, one split, one recipe and its stacker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.data import Log, Split, random_split
from ctr_helpers.ensemble import parse_model
from ctr_helpers.ensemble.resampling import Resampling, check_smote
from ctr_helpers.ensemble.stacking import Recipe, Stack, Stacker
from ctr_helpers.ensemble.stacking_folds import Parts
from ctr_helpers.evaluation import Comparison, Interval, classification
from ctr_helpers.models import MODELS
from ctr_helpers.study.paper_b.published import PAPER
from ctr_helpers.study.run import Study
from ctr_helpers.study.settings import RECIPE_TITLES, is_papers_recipe, model_settings


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    study: Study
    log: Log
    split: Split
    parts: Parts
    recipe: str  # "paper" also means its order, resampling before the folds, and its DNN's sizes
    stacker: Stacker

    @classmethod
    def of(cls, study: Study, log: Log, recipe: str, models: Sequence[str], folds: int) -> "Trial":
        params = study.params
        X, split = log.features("all"), random_split(log.y, params.seed)
        settings: dict[str, dict[str, Any]] = {model: {} for model in models}
        for model in models:
            network = parse_model(model).architecture
            if network == "dnn" and recipe == "paper":
                settings[model] = model_settings(study, log.name, network, None, recipe)
                settings[model]["hidden"] = params.hidden or MODELS[network].hidden
            elif network:
                settings[model] = model_settings(study, log.name, network, (X, log.y, split), recipe)
        stacker = Stacker(
            settings,
            folds=folds,
            grid=list(product(params.meta_depths, params.meta_learning_rates)),
            seed=params.seed,
            smote_hours=params.smote_hours,
            map=study.map,
        )
        return cls(study, log, split, Parts.of(X, log.y, split), recipe, stacker)

    def __repr__(self) -> str:
        return f"{self.log.name} under {self.recipe_title}: {self.parts}"

    @property
    def recipe_title(self) -> str:
        return RECIPE_TITLES[self.recipe]

    @property
    def y(self) -> np.ndarray:
        """The test rows' labels."""
        return self.log.y[self.split.test]

    @property
    def is_faithful(self) -> bool:
        """Whether the stack is the paper's, and so can decide its claims."""
        params = self.study.params
        same_models = set(self.stacker.models) == {"dnn", "deepfm", "gdcn"} and not params.hidden
        return self.recipe == "paper" and same_models and is_papers_recipe(self.study, self.recipe)

    @property
    def is_published_log(self) -> bool:
        return bool(self.log.name == PAPER["dataset"])

    def with_other_recipe(self) -> "Trial":
        other = "ours" if self.recipe == "paper" else "paper"
        return Trial.of(self.study, self.log, other, list(self.stacker.models), self.stacker.folds)

    def keeping_models(self) -> "Trial":
        """For stacks that must score further rows, even where `keep_models` is off."""
        return replace(self, stacker=replace(self.stacker, map=partial(self.study.map, keep_models=True)))

    def variant(self, resampling: Resampling, ranking: Sequence[str] | None = None) -> Recipe:
        """A stack in this recipe's order, on all features or on the top of a `ranking`."""
        features = None if ranking is None else list(ranking[: self.study.params.top_features])
        return Recipe(resampling, features, before_folds=self.recipe == "paper")

    def fit(self, variants: Mapping[str, Recipe]) -> dict[str, Stack]:
        return self.stacker.fit(self.parts, variants)

    def compare(self, predictions: Mapping[str, np.ndarray]) -> Comparison:
        """Every call draws the same test users, so any two estimates are paired."""
        params = self.study.params
        users = None if self.log.users is None else self.log.users[self.split.test]
        return Comparison(self.y, predictions, users, resamples=params.resamples, seed=params.seed)


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """Test probabilities, after and before they are brought back to the real click rate."""

    corrected: Comparison
    uncorrected: Mapping[str, np.ndarray]

    def __repr__(self) -> str:
        return repr(self.corrected)

    def intervals(self, name: str) -> dict[str, Interval]:
        """The paper's five metrics. Over several seeds, those at the threshold of 0.5 pool their counts."""
        by_seed = np.atleast_2d(self.uncorrected[name])
        at_half = classification.threshold_scores(np.tile(self.corrected.y, len(by_seed)), by_seed.ravel())
        return at_half | {
            "AUC": self.corrected.auc(name).interval(),
            "log loss": self.corrected.log_loss(name),
        }

    def accuracy_gain(self, name: str, over: str) -> Interval:
        at_half = replace(self.corrected, predictions=self.uncorrected)
        return (at_half.accuracy(name) - at_half.accuracy(over)).interval()

    def row(self, name: str) -> dict[str, float]:
        """Only AUC keeps its interval, so that a table fits a page."""
        row: dict[str, float] = {}
        for metric, interval in self.intervals(name).items():
            row |= interval.columns(metric) if metric == "AUC" else {metric: interval.value}
        return row


def prepare(study: Study) -> Trial:
    """The first of the run's logs, under the run's recipe. It refuses at once if SMOTE cannot finish."""
    params, name = study.params, study.log_names[0]
    log = sampled(study, study.log(name), "stack_rows", f"Sample of {name}")
    # Six SMOTE stacks and the random draws, each counted as if it ran in every fold; then a few whole runs.
    check_smote(
        log.y,
        log.frame.shape[1],
        share=len(random_split(log.y, params.seed).train) / len(log) * (1 - 1 / params.folds),
        runs=params.folds * (6 + params.random_draws) + 10,
        workers=study.workers,
        hours=params.smote_hours,
    )
    return Trial.of(study, log, params.recipe, params.stack_models, params.folds)


def sampled(study: Study, log: Log, parameter: str, what: str) -> Log:
    rows = study.at_most(parameter, np.arange(len(log)), what)
    if len(rows) == len(log):
        return log
    log = log.take(rows)
    frame = pd.DataFrame({name: column.cat.remove_unused_categories() for name, column in log.frame.items()})
    return replace(log, frame=frame)
