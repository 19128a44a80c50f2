"""Paper B's stack: out-of-fold probabilities of any models, combined by XGBoost."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from scipy.special import expit
from sklearn.model_selection import StratifiedKFold
from tqdm import tqdm

from ctr_helpers.ensemble.attribution import Attribution
from ctr_helpers.ensemble.catalogue import make_model, parse_model
from ctr_helpers.ensemble.resampling import Resampling, check_smote, encoder_of
from ctr_helpers.ensemble.stack import GRID, StackClassifier
from ctr_helpers.ensemble.stacking_folds import UNCHANGED, Members, Parts, fit_fold, platt, recalibrate
from ctr_helpers.ensemble.stacking_meta import Grid, MetaInputs, explain_meta, fit_meta
from ctr_helpers.errors import InputError
from ctr_helpers.training import Estimator
from ctr_helpers.training.trees import from_bytes

Map = Callable[[Callable[..., Any], Sequence[Mapping[str, Any]], str], Sequence[Mapping[str, Any]]]


def one_by_one(
    function: Callable[..., Any], tasks: Sequence[Mapping[str, Any]], description: str, verbose: bool = False
) -> list[Any]:
    return [function(**task) for task in tqdm(tasks, description, leave=False, disable=not verbose)]


@dataclass(frozen=True)
class Recipe:
    resampling: Resampling = "none"
    features: Sequence[str] | None = None  # the base models get these alone, and the meta-model gets them too
    without: str | None = None  # a base model that the meta-model does not see
    predictions_only: bool = False  # the meta-model does not get `features`
    # The paper's order: resample, then make folds. The meta-model then learns from uncorrected
    # probabilities of balanced rows, some of whose synthetic relatives the base models trained on.
    before_folds: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Level0:
    """A stack's base models, and the rows that they were fitted on."""

    parts: Parts
    fold: np.ndarray  # of each training row
    fits: Sequence[Mapping[str, Any]]  # of each fold
    corrected: Members  # brought back to the real click rate
    uncorrected: Members
    before_folds: bool

    @property
    def for_meta(self) -> Members:
        return self.uncorrected if self.before_folds else self.corrected

    def meta_inputs(self, features: Sequence[str], without: str | None = None) -> MetaInputs:
        X = self.parts.keep(features).X
        dropped = parse_model(without).title if without else None
        models = [title for title in self.corrected.test if title != dropped]
        # After SMOTE, pooling the values seen once would itself mark a row as real.
        return MetaInputs(models, list(X.columns), encoder_of(X, min_count=1 if self.before_folds else 2))


@dataclass(frozen=True, eq=False, repr=False)
class Stack:
    """A fitted stack, with its probabilities for the test rows."""

    stacker: "Stacker"
    recipe: Recipe
    base: Level0
    inputs: MetaInputs
    booster: xgboost.Booster
    tuned: dict[str, float]

    def __repr__(self) -> str:
        order = "before" if self.recipe.before_folds else "inside"
        resampling = f"{self.recipe.resampling} {order} the folds"
        return (
            f"Stack of {', '.join(self.inputs.models)} on {self.base.parts.X.shape[1]} features;"
            f" resampling: {'none' if self.recipe.resampling == 'none' else resampling}"
        )

    @property
    def members(self) -> Members:
        return self.base.corrected

    @cached_property
    def test(self) -> np.ndarray:
        return expit(recalibrate(self._logits["test"], self._calibration))

    @property
    def uncorrected(self) -> np.ndarray:
        return expit(self._logits["test"].astype(float))

    @cached_property
    def model(self) -> StackClassifier:
        """The estimator, which scores any rows. Its `members_` are the fold models."""
        return self.fill(StackClassifier(models=self.stacker.settings, folds=self.stacker.folds)).set_params(
            resampling=self.recipe.resampling,
            before_folds=self.recipe.before_folds,
            top_features=len(self.recipe.features or []) or None,
            grid=self.stacker.grid,
            random_state=self.stacker.seed,
        )

    def fill(self, estimator: StackClassifier) -> StackClassifier:
        """Give `estimator` this stack's fitted parts."""
        members = {}
        for number, fit in enumerate(self.base.fits, start=1):
            for title in self.members.test:
                if f"model {title}" not in fit:
                    raise InputError("This stack's models were not kept. Set `keep_models` to true.")
                kept = fit[f"model {title}"]
                members[f"{title} {number}"] = kept if isinstance(kept, Estimator) else Estimator.load(kept)
        calibration = np.stack([fit["calibration"] for fit in self.base.fits])
        if self.recipe.before_folds:
            calibration[:] = UNCHANGED
        return estimator._assemble(members, calibration, self.inputs, self.booster, self._calibration)

    @cached_property
    def _logits(self) -> dict[str, np.ndarray]:
        members, parts = self.base.for_meta, self.base.parts
        rows = {"valid": (members.valid, parts.X_valid), "test": (members.test, parts.X_test)}
        return {
            part: self.booster.inplace_predict(self.inputs(*given), predict_type="margin")
            for part, given in rows.items()
        }

    @cached_property
    def _calibration(self) -> np.ndarray:
        """A meta-model that learned from real rows needs none."""
        if self.recipe.before_folds:
            return platt(self._logits["valid"], self.base.parts.y_valid)
        return UNCHANGED


@dataclass(frozen=True)
class Stacker:
    """Fits several stacks at once. `models` lists names that `make_model` knows, or maps each to settings."""

    models: Sequence[str] | Mapping[str, Mapping[str, Any]]
    _: KW_ONLY
    folds: int = 5
    grid: Grid = GRID
    seed: int = 0
    smote_hours: float = 1.0
    map: Map = one_by_one  # `Study.map` caches the fits, so recipes share those that they have in common

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        if isinstance(self.models, Mapping):
            return {name: dict(own) for name, own in self.models.items()}
        return {name: {} for name in self.models}

    def fit(self, parts: Parts, recipes: Mapping[str, Recipe]) -> dict[str, Stack]:
        return self.fit_meta(self.fit_base(parts, list(recipes.values())), recipes)

    def fit_base(self, parts: Parts, recipes: Sequence[Recipe]) -> list[Level0]:
        models = self._unfitted()
        self._check_smote(parts, recipes)
        plans, tasks = [], []
        for recipe in recipes:
            own = parts if recipe.features is None else parts.keep(recipe.features)
            if recipe.before_folds:
                own = own.resampled(recipe.resampling, self.seed)
            fold = self.fold_of(own.y)
            plans.append((own, fold, recipe.before_folds))
            shared = {"parts": own, "models": models}
            shared |= {"resampling": "none" if recipe.before_folds else recipe.resampling}
            for k in range(self.folds):
                tasks.append(shared | {"held_out": fold == k, "seed": self.seed * self.folds + k})
        results, bases = iter(self.map(fit_fold, tasks, "base models")), []
        for own, fold, before_folds in plans:
            fits = [next(results) for _ in range(self.folds)]
            corrected = Members.gather(fits, fold, list(models), corrected=True)
            uncorrected = Members.gather(fits, fold, list(models), corrected=False)
            bases.append(Level0(own, fold, fits, corrected, uncorrected, before_folds))
        return bases

    def fit_meta(self, bases: Sequence[Level0], recipes: Mapping[str, Recipe]) -> dict[str, Stack]:
        """A meta-model for each recipe, on the base models that stand at its place in `bases`."""
        plans, tasks = [], []
        for base, (label, recipe) in zip(bases, recipes.items(), strict=True):
            features = [] if recipe.predictions_only else recipe.features or []
            inputs = base.meta_inputs(features, recipe.without)
            plans.append((label, recipe, base, inputs))
            tasks.append(self._meta_task(base, inputs))
        stacks = {}
        results = self.map(fit_meta, tasks, "meta-models")
        for (label, recipe, base, inputs), result in zip(plans, results, strict=True):
            tuned = {key: np.array(value).item() for key, value in result.items() if key != "booster"}
            stacks[label] = Stack(self, recipe, base, inputs, from_bytes(result["booster"]), tuned)
        return stacks

    def explain(self, base: Level0, rows: int) -> Attribution:
        """SHAP values of a meta-model that sees every raw feature too, on at most `rows` training rows."""
        inputs = base.meta_inputs(list(base.parts.X))
        # Taking a row from each fold in turn leaves no fold without rows.
        order = np.random.default_rng(self.seed).permutation(len(base.fold))
        turn = pd.Series(order).groupby(base.fold[order]).cumcount().to_numpy()
        sample = np.sort(order[np.argsort(turn, kind="stable")[: max(rows, self.folds)]])
        (result,) = self.map(explain_meta, [self._meta_task(base, inputs) | {"rows": sample}], "SHAP")
        return Attribution.of(inputs, base.for_meta.train.iloc[sample], base.parts.X.iloc[sample], result)

    def fold_of(self, y: np.ndarray) -> np.ndarray:
        """Each training row's fold, stratified."""
        if (rarer := np.bincount(y, minlength=2).min()) < 2 * self.folds:
            raise InputError(f"The rarer class has {rarer} training rows, too few for {self.folds} folds.")
        fold = np.empty(len(y), np.int16)
        splits = StratifiedKFold(self.folds, shuffle=True, random_state=self.seed).split(y, y)
        for k, (_, rows) in enumerate(splits):
            fold[rows] = k
        return fold

    def _unfitted(self) -> dict[str, Estimator]:
        models = {}
        for name, settings in self.settings.items():
            parsed = parse_model(name)
            if parsed.name in ("auto", "stack"):
                raise InputError(f"{name} has folds of its own, so it cannot be a base model.")
            if parsed.architecture:  # its probabilities are recalibrated, so only their order counts
                settings["stop_on"] = "auc"
            models[parsed.title] = make_model(name, **settings)
            models[parsed.title].check_settings()
        return models

    def _check_smote(self, parts: Parts, recipes: Sequence[Recipe]) -> None:
        # One run on all rows costs less than one in each fold, if there are more than two.
        runs = self.folds * sum(recipe.resampling == "smote" for recipe in recipes)
        if runs:
            share = 1 - 1 / self.folds
            check_smote(parts.y, parts.X.shape[1], share=share, runs=runs, hours=self.smote_hours)

    def _meta_task(self, base: Level0, inputs: MetaInputs) -> dict[str, Any]:
        X = inputs(base.for_meta.train, base.parts.X)
        return {"X": X, "y": base.parts.y, "fold": base.fold, "grid": self.grid, "seed": self.seed}
