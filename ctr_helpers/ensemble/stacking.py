"""Paper B's stack: out-of-fold probabilities of any models, combined by XGBoost."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from ctr_helpers.ensemble.catalogue import model_title
from ctr_helpers.ensemble.resampling import Resampling, check_smote, encoder_of, label_codes
from ctr_helpers.ensemble.softmax import softmax_weights
from ctr_helpers.ensemble.stacking_folds import Parts, fit_fold
from ctr_helpers.ensemble.stacking_meta import explain_meta, fit_meta
from ctr_helpers.errors import InputError
from ctr_helpers.evaluation.attribution import Attribution

Map = Callable[[Callable[..., Any], Sequence[Mapping[str, Any]], str], Sequence[Mapping[str, Any]]]


def one_by_one(function: Callable[..., Any], tasks: Sequence[Mapping[str, Any]], _: str) -> list[Any]:
    return [function(**task) for task in tasks]


@dataclass(frozen=True)
class Recipe:
    resampling: Resampling = "none"
    features: Sequence[str] | None = None  # the base models get these alone, and the meta-model gets them too
    without: str | None = None  # a base model that the meta-model does not see


@dataclass(frozen=True, eq=False)
class Members:
    """The base models' probabilities, a column each: out of fold for training rows, else the folds' mean."""

    train: pd.DataFrame
    valid: pd.DataFrame
    test: pd.DataFrame
    uncorrected: pd.DataFrame  # the test rows before recalibration
    balance: np.ndarray  # (folds, before and after resampling, classes)

    @classmethod
    def gather(cls, results: Sequence[Mapping[str, Any]], fold: np.ndarray, names: list[str]) -> "Members":
        out_of_fold = np.empty((len(fold), len(names)))
        for k, result in enumerate(results):
            out_of_fold[fold == k] = result["train"]
        means = (np.mean([result[key] for result in results], 0) for key in ("valid", "test", "uncorrected"))
        train, valid, test, uncorrected = (pd.DataFrame(p, columns=names) for p in (out_of_fold, *means))
        return cls(train, valid, test, uncorrected, np.stack([result["balance"] for result in results]))

    def blends(self, y_valid: np.ndarray) -> dict[str, np.ndarray]:
        """The stack's simpler rivals, on the test rows."""
        test, weights = self.test.to_numpy(), softmax_weights(self.valid.to_numpy(), y_valid)
        return {"Softmax ensemble": test @ weights, "Plain mean": test.mean(1)}


@dataclass(frozen=True, eq=False)
class Stack:
    recipe: Recipe
    members: Members
    test: np.ndarray  # the meta-model's probabilities
    tuned: dict[str, float]


@dataclass(frozen=True)
class Stacker:
    """`models` lists names that `make_model` knows, or maps each to its settings."""

    models: Sequence[str] | Mapping[str, Mapping[str, Any]]
    _: KW_ONLY
    folds: int = 5
    grid: Sequence[tuple[int, float]] = ((2, 0.1), (4, 0.1))  # the meta-model's depths and learning rates
    seed: int = 0
    smote_hours: float = 1.0
    map: Map = one_by_one  # `Study.map` caches the fits, so recipes share those that they have in common

    def fit(self, parts: Parts, recipes: Mapping[str, Recipe]) -> dict[str, Stack]:
        models = self.models if isinstance(self.models, Mapping) else {name: {} for name in self.models}
        names, fold = list(map(model_title, models)), self.fold_of(parts.y)
        if runs := self.folds * sum(recipe.resampling == "smote" for recipe in recipes.values()):
            check_smote(
                parts.y, parts.X.shape[1], share=1 - 1 / self.folds, runs=runs, hours=self.smote_hours
            )
        tasks = [
            {
                "parts": own,
                "held_out": fold == k,
                "models": models,
                "resampling": recipe.resampling,
                "seed": self.seed * self.folds + k,
            }
            for recipe in recipes.values()
            for own in [parts if recipe.features is None else parts.keep(recipe.features)]
            for k in range(self.folds)
        ]
        results = self.map(fit_fold, tasks, "base models")
        members = [
            Members.gather(results[start : start + self.folds], fold, names)
            for start in range(0, len(results), self.folds)
        ]
        tasks = [
            self._meta_task(parts.keep(recipe.features or []), own, recipe.without)
            for recipe, own in zip(recipes.values(), members, strict=True)
        ]
        metas = map(dict, self.map(fit_meta, tasks, "meta-models"))
        return {
            label: Stack(recipe, own, meta.pop("test"), {key: np.array(meta[key]).item() for key in meta})
            for (label, recipe), own, meta in zip(recipes.items(), members, metas, strict=True)
        }

    def explain(self, parts: Parts, members: Members, rows: int) -> Attribution:
        """SHAP values of a meta-model that sees every raw feature too, on at most `rows` training rows.

        The last of the test rows is explained as an example. No ranking depends on it.
        """
        task = self._meta_task(parts, members)
        # Taking a row from each fold in turn leaves no fold without rows.
        order = np.random.default_rng(self.seed).permutation(len(parts.y))
        turn = pd.Series(order).groupby(task["fold"][order]).cumcount().to_numpy()
        sample = np.sort(order[np.argsort(turn, kind="stable")[: max(rows, self.folds)]])
        task |= {"rows": sample, "example": task.pop("X_test")[-1]}
        (result,) = self.map(explain_meta, [task], "SHAP")
        models = [f"p({name})" for name in members.train]
        names = [*models, *parts.X]
        inputs = pd.concat([members.train, parts.X.reset_index(drop=True)], axis=1).set_axis(names, axis=1)
        return Attribution(
            models=models,
            inputs=inputs.iloc[sample].reset_index(drop=True),
            values=pd.DataFrame(result["values"], columns=names),
            by_fold=pd.DataFrame(result["by_fold"], columns=names),
            base=float(result["base"]),
            example=pd.DataFrame(
                {"value": [*members.test.iloc[-1], *parts.X_test.iloc[-1]], "SHAP": result["example"]}, names
            ),
        )

    def fold_of(self, y: np.ndarray) -> np.ndarray:
        """Each training row's fold, stratified."""
        if (rarer := np.bincount(y, minlength=2).min()) < 2 * self.folds:
            raise InputError(f"The rarer class has {rarer} training rows, too few for {self.folds} folds.")
        fold = np.empty(len(y), np.int16)
        for k, (_, rows) in enumerate(
            StratifiedKFold(self.folds, shuffle=True, random_state=self.seed).split(y, y)
        ):
            fold[rows] = k
        return fold

    def _meta_task(self, parts: Parts, members: Members, without: str | None = None) -> dict[str, Any]:
        """The meta-model's inputs: the members' probabilities, then the label codes of the parts' columns."""
        encoder, dropped = encoder_of(parts.X, min_count=2), [model_title(without)] if without else []
        train, test = (
            np.hstack([p.drop(columns=dropped), label_codes(encoder, X)], dtype=np.float32)
            for p, X in ((members.train, parts.X), (members.test, parts.X_test))
        )
        fold = self.fold_of(parts.y)
        return {"X": train, "y": parts.y, "fold": fold, "grid": self.grid, "seed": self.seed, "X_test": test}
