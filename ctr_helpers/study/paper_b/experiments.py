"""Paper B's three experiments with our control, and its two ablations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.ensemble import model_title, softmax_weights
from ctr_helpers.ensemble.resampling import smote_traces
from ctr_helpers.ensemble.stacking import Stack
from ctr_helpers.evaluation import Comparison, Interval, auc, classification, log_loss
from ctr_helpers.study.paper_b import published, selection
from ctr_helpers.study.paper_b.published import CONTROL, SELECTED, SMOTE, UNDER
from ctr_helpers.study.paper_b.trial import Scores, Trial

STACK, BEST, MEAN = "Stack", "Best base model", "Plain mean"
CELLS = ["true negatives", "false positives", "false negatives", "true positives"]


@dataclass(frozen=True, eq=False, repr=False)
class Leads:
    """How far the first of some predictions leads each of the others in AUC."""

    comparison: Comparison
    label: str  # the names' column
    lead: str  # the lead's column

    def __repr__(self) -> str:
        return repr(self.comparison)

    def __contains__(self, name: str) -> bool:
        return name in self.comparison.predictions

    def over(self, name: str) -> Interval:
        return self.comparison.gain(next(iter(self.comparison.predictions)), name).interval()

    def table(self) -> pd.DataFrame:
        rows: list[dict[str, Any]] = []
        for name in self.comparison.predictions:
            row = {self.label: name, **self.comparison.auc(name).columns("AUC")}
            row["log loss"] = self.comparison.log_loss(name).value
            rows.append(row | self.over(name).columns(self.lead) if rows else row)
        return pd.DataFrame(rows)


@dataclass(frozen=True, eq=False, repr=False)
class Experiments:
    """One recipe's stacks, by experiment: `experiments["SMOTE"].model` is a fitted estimator."""

    trial: Trial
    stacks: dict[str, Stack]

    @classmethod
    def on_all_features(cls, trial: Trial) -> "Experiments":
        variants = {
            CONTROL: trial.variant("none"),
            UNDER: trial.variant("under"),
            SMOTE: trial.variant("smote"),
        }
        return cls(trial, trial.keeping_models().fit(variants))

    def with_top_features(self, ranking: Sequence[str]) -> "Experiments":
        selected = self.trial.keeping_models().fit({SELECTED: self.trial.variant("smote", ranking)})
        return Experiments(self.trial, self.stacks | selected)

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {stack}" for name, stack in self.stacks.items())

    def __getitem__(self, experiment: str) -> Stack:
        return self.stacks[experiment]

    @cached_property
    def scores(self) -> Scores:
        """The stacks', by experiment."""
        corrected = self.trial.compare({name: stack.test for name, stack in self.stacks.items()})
        return Scores(corrected, {name: stack.uncorrected for name, stack in self.stacks.items()})

    @cached_property
    def model_scores(self) -> dict[str, Scores]:
        """Each experiment's, by model."""
        scores = {}
        for name, stack in self.stacks.items():
            corrected = _columns(stack.members.test) | {STACK: stack.test}
            uncorrected = _columns(stack.base.uncorrected.test) | {STACK: stack.uncorrected}
            scores[name] = Scores(self.trial.compare(corrected), uncorrected)
        return scores

    def balance(self) -> pd.DataFrame:
        counts = {f"Training: {name}": stack.base.fits[0]["balance"] for name, stack in self.stacks.items()}
        counts |= {"Validation": np.bincount(self.trial.parts.y_valid), "Test": np.bincount(self.trial.y)}
        table = pd.DataFrame(counts, ["no click", "click"]).T.rename_axis("rows").reset_index()
        return table.assign(**{"click rate": table["click"] / (table["click"] + table["no click"])})

    def metrics(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"experiment": name, "model": model, **scores.row(model)}
            | {"uncorrected log loss": log_loss(self.trial.y, uncorrected)}
            for name, scores in self.model_scores.items()
            for model, uncorrected in scores.uncorrected.items()
        )

    def confusions(self) -> pd.DataFrame:
        rows = [
            (name, model, *classification.confusion(self.trial.y, p).ravel())
            for name, scores in self.model_scores.items()
            for model, p in scores.uncorrected.items()
        ]
        return pd.DataFrame(rows, columns=["experiment", "model", *CELLS])

    def summary(self) -> pd.DataFrame:
        rows = []
        for name in self.stacks:
            row = {"recipe": self.trial.recipe, "experiment": name, **self.scores.row(name)}
            if name != CONTROL:
                row |= self.scores.corrected.gain(name, CONTROL).columns("AUC over control")
                row["published AUC"] = published.scores(name)["AUC"]
            rows.append(row)
        return pd.DataFrame(rows)

    def smote_over_under(self) -> pd.DataFrame:
        row = {"recipe": self.trial.recipe, **self.scores.corrected.gain(SMOTE, UNDER).columns("AUC gain")}
        return pd.DataFrame([row | self.scores.accuracy_gain(SMOTE, UNDER).columns("accuracy gain")])

    def base_model_gains(self) -> pd.DataFrame:
        """On the top features, over DeepFM, which the paper finds the weakest; or else over the first."""
        titles = list(self[SELECTED].members.test)
        rival = "DeepFM" if "DeepFM" in titles else titles[0]
        gains = self.model_scores[SELECTED].corrected.gains(
            {title: rival for title in titles if title != rival}
        )
        return gains[["model", "over", "AUC gain", "AUC gain low", "AUC gain high"]]

    def meta_settings(self) -> pd.DataFrame:
        return pd.DataFrame({"experiment": name} | stack.tuned for name, stack in self.stacks.items())

    def combiners(self, experiment: str) -> Leads:
        """The stack against simpler uses of its recalibrated members, chosen on validation rows."""
        stack, y_valid = self[experiment], self.trial.parts.y_valid
        valid, test = stack.members.valid, stack.members.test
        best = max(valid, key=lambda name: auc(y_valid, valid[name]))
        predictions = {
            STACK: stack.test,
            "Softmax ensemble": test.to_numpy() @ softmax_weights(valid.to_numpy(), y_valid),
            MEAN: test.to_numpy().mean(1),
            BEST: test[best].to_numpy(),
        }
        return Leads(self.trial.compare(predictions), "combiner", "stack's lead")

    def combiner_table(self) -> pd.DataFrame:
        tables = {name: self.combiners(name).table() for name in self.stacks}
        return pd.concat(tables, names=["experiment"]).reset_index(level=0).reset_index(drop=True)

    def context(self) -> pd.DataFrame:
        log = self.trial.log
        ours = {"source": f"This run, on {log.name}", "rows": len(log)}
        ours["protocol"] = f"stratified 80/20, real test rows, {self.trial.recipe_title}"
        entries = [{"model": f"Stack, {name}"} | ours | self.scores.row(name) for name in self.stacks]
        table = pd.DataFrame(entries + published.on_avazu()).astype({"rows": "Int64"})
        return table[["model", "source", "rows", "protocol", "AUC", "accuracy", "log loss"]]


def interpolation(trial: Trial) -> pd.DataFrame:
    task = {"X": trial.parts.X, "y": trial.parts.y, "seed": trial.stacker.seed}
    (traces,) = trial.study.map(smote_traces, [task], "SMOTE's traces")
    return pd.DataFrame(traces).sort_values("values", ascending=False, kind="stable")


def fit_selections(experiments: Experiments) -> dict[str, Stack]:
    """The SMOTE stack on the features that each method keeps."""
    trial = experiments.trial
    params, X, y = trial.study.params, trial.parts.X, trial.parts.y
    rankings = {
        f"Random {n + 1}": selection.at_random(X, params.seed + n) for n in range(params.random_draws)
    }
    rankings["Variance"] = selection.by_variance(X)
    rankings["Mutual information"] = selection.by_mutual_information(X, y, params.seed)
    others = trial.fit({name: trial.variant("smote", ranking) for name, ranking in rankings.items()})
    return {"SHAP": experiments[SELECTED]} | others


def kept_features(selections: Mapping[str, Stack]) -> pd.DataFrame:
    kept = [(name, ", ".join(stack.recipe.features or [])) for name, stack in selections.items()]
    return pd.DataFrame(kept, columns=["selection", "features"])


def compare_selections(experiments: Experiments, selections: Mapping[str, Stack]) -> Leads:
    """The random draws take the place of seeds."""
    draws = [name for name in selections if name.startswith("Random")]
    predictions = {name: stack.test for name, stack in selections.items() if name not in draws}
    predictions["Random"] = np.stack([selections[name].test for name in draws])
    predictions["All features"] = experiments[SMOTE].test
    return Leads(experiments.trial.compare(predictions), "selection", "SHAP's lead")


def drop_each_model(experiments: Experiments) -> Leads:
    """The paper's Table 15: new meta-models, on predictions only, over the same base models."""
    trial, stack = experiments.trial, experiments[SELECTED]
    whole = replace(stack.recipe, predictions_only=True)
    variants = {"Whole stack": whole}
    for model in trial.stacker.models:
        variants[f"Without {model_title(model)}"] = replace(whole, without=model)
    stacks = trial.stacker.fit_meta([stack.base] * len(variants), variants)
    predictions = {name: stack.test for name, stack in stacks.items()}
    return Leads(trial.compare(predictions), "stack", "whole stack's lead")


def _columns(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    return {name: column.to_numpy() for name, column in frame.items()}
