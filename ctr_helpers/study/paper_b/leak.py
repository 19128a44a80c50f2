"""Where SMOTE stands: before the split, before the folds, or inside them.

The first is LEAKY, and is here only to show what it does to a score. It yields scores, never a model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import xgboost

from ctr_helpers.data import random_split
from ctr_helpers.ensemble.resampling import check_smote, encoder_of, label_codes, resample, smote
from ctr_helpers.ensemble.stacking import Recipe, Stack
from ctr_helpers.ensemble.stacking_folds import Parts
from ctr_helpers.evaluation import Comparison, Estimate, auc
from ctr_helpers.study.paper_b import published
from ctr_helpers.study.paper_b.trial import Scores, Trial, sampled

LEAKY, UNSEEN = "Before the split (LEAKY)", "The LEAKY stack on real rows"
BEFORE_FOLDS, INSIDE_FOLDS = "Before the folds (as stated)", "Inside the folds"
PUBLISHED = "Published"


@dataclass(frozen=True, eq=False, repr=False)
class Orders:
    """One log's SMOTE stack in each order, over several seeds."""

    log: str
    rows: int
    stack: str  # its base models and folds, in words
    leaky: Scores  # on the leaky test set
    synthetic: np.ndarray  # which of its rows SMOTE made
    real: Scores  # on the real test rows, which neither SMOTE nor any model saw
    out_of_fold: dict[str, float]  # the AUC of the base models' mean on the meta-model's training rows

    def __repr__(self) -> str:
        return f"Three orders of SMOTE on {self.rows:,} rows of {self.log}, with {self.seeds} seed(s)"

    @property
    def seeds(self) -> int:
        return len(self.real.corrected[UNSEEN])

    def auc(self, order: str) -> Estimate:
        return self._scores(order).corrected.auc(order)

    def over_inside(self, order: str) -> Estimate:
        """Paired, but for the leaky test set, whose rows are others."""
        return self.auc(order) - self.auc(INSIDE_FOLDS)

    def table(self) -> pd.DataFrame:
        rows = []
        for order in (LEAKY, UNSEEN, BEFORE_FOLDS, INSIDE_FOLDS):
            scores = self._scores(order)
            row = {"log": self.log, "SMOTE": order, "test click rate": scores.corrected.y.mean()}
            rows.append(row | scores.row(order))
        return pd.DataFrame(rows)

    def gains(self) -> pd.DataFrame:
        rows = []
        for order in (INSIDE_FOLDS, BEFORE_FOLDS, LEAKY, UNSEEN):
            row: dict[str, Any] = {"log": self.log, "SMOTE": order, "seeds": self.seeds}
            by_seed = pd.Series(self.auc(order).seeds)
            row |= {
                "AUC": by_seed.mean(),
                "AUC sd": by_seed.std(),
                "out-of-fold AUC": self.out_of_fold.get(order),
            }
            if order != INSIDE_FOLDS:
                row |= self.over_inside(order).columns("AUC over inside the folds")
            rows.append(row)
        return pd.DataFrame(rows)

    def _scores(self, order: str) -> Scores:
        return self.leaky if order == LEAKY else self.real


def compare_orders(main: Trial) -> list[Orders]:
    """On every log of the run, with a lighter stack than `main`'s: `order_models` and `order_folds`."""
    study, params, found = main.study, main.study.params, []
    limit = "stack_rows" if (params.stack_rows or np.inf) <= (params.order_rows or np.inf) else "order_rows"
    for name, log in study.logs.items():
        log = sampled(study, log, limit, f"Sample of {name} for the orders of SMOTE")
        models = params.order_models or params.stack_models
        found.append(_orders(Trial.of(study, log, main.recipe, models, params.order_folds or params.folds)))
    return found


def order_table(orders: Sequence[Orders]) -> pd.DataFrame:
    table = pd.concat([own.table() for own in orders], ignore_index=True)
    return _under_published(table, {"log": published.PAPER["dataset"], "SMOTE": PUBLISHED})


def _orders(trial: Trial) -> Orders:
    parts, params = trial.parts, trial.study.params
    y_real = np.concatenate([parts.y, parts.y_valid])
    check_smote(y_real, parts.X.shape[1], hours=params.smote_hours)
    X, y = resample(pd.concat([parts.X, parts.X_valid]), y_real, "smote", params.seed)
    split = random_split(y, params.seed)
    leaky_parts = Parts.of(X, y, split)

    stacks: dict[str, list[Stack]] = {LEAKY: [], BEFORE_FOLDS: [], INSIDE_FOLDS: []}
    for seed in range(params.seed, params.seed + params.order_seeds):
        seeded = replace(trial, stacker=replace(trial.stacker, seed=seed))
        fitted = seeded.fit({BEFORE_FOLDS: Recipe("smote", before_folds=True), INSIDE_FOLDS: Recipe("smote")})
        fitted |= seeded.keeping_models().stacker.fit(leaky_parts, {LEAKY: Recipe()})
        for order, stack in fitted.items():
            stacks[order].append(stack)

    leaky = {LEAKY: np.stack([stack.test for stack in stacks[LEAKY]])}
    unseen = np.stack([stack.model.predict_proba(parts.X_test)[:, 1] for stack in stacks[LEAKY]])
    corrected, uncorrected = {UNSEEN: unseen}, {UNSEEN: unseen}
    for order in (BEFORE_FOLDS, INSIDE_FOLDS):
        corrected[order] = np.stack([stack.test for stack in stacks[order]])
        uncorrected[order] = np.stack([stack.uncorrected for stack in stacks[order]])
    return Orders(
        trial.log.name,
        len(trial.log),
        f"{' and '.join(stacks[LEAKY][0].members.test)} in {trial.stacker.folds} folds",
        Scores(Comparison(y[split.test], leaky, resamples=params.resamples, seed=params.seed), leaky),
        split.test >= len(y_real),
        Scores(trial.compare(corrected), uncorrected),
        {order: float(np.mean([_out_of_fold_auc(stack) for stack in own])) for order, own in stacks.items()},
    )


def _out_of_fold_auc(stack: Stack) -> float:
    return auc(stack.base.parts.y, stack.base.for_meta.train.mean(axis=1))


def one_xgboost(trial: Trial) -> pd.DataFrame:
    protocols = {
        f"{LEAKY}; fractional codes": {"leaky": True, "rounded": False},
        f"{LEAKY}; rounded codes": {"leaky": True, "rounded": True},
        "After the split; fractional codes": {"leaky": False, "rounded": False},
    }
    params, rows = trial.study.params, []
    shared = {"X": trial.log.features("all"), "y": trial.log.y, "seed": params.seed}
    results = trial.study.map(lone_xgboost, [shared | own for own in protocols.values()], "one XGBoost")
    for name, result in zip(protocols, results, strict=True):
        p = {name: result["p"]}
        scores = Scores(Comparison(result["y"], p, resamples=params.resamples, seed=params.seed), p)
        rows.append({"SMOTE": name, "test click rate": result["y"].mean()} | scores.row(name))
    return _under_published(pd.DataFrame(rows), {"SMOTE": f"{PUBLISHED} (Avazu)"})


def lone_xgboost(
    X: pd.DataFrame, y: np.ndarray, leaky: bool, rounded: bool, seed: int
) -> dict[str, np.ndarray]:
    """Test labels and scores of one untuned XGBoost on label codes, with SMOTE before or after the split."""
    encoder = encoder_of(X)
    codes = label_codes(encoder, X)
    if leaky:
        codes, y = smote(codes, y, seed)
    split = random_split(y, seed)
    train, labels = codes.iloc[split.seen], y[split.seen]
    if not leaky:
        train, labels = smote(train, labels, seed)
    decimals = dict.fromkeys(encoder.vocabularies, 0) if rounded else {}
    train, test = (rows.round(decimals).to_numpy() for rows in (train, codes.iloc[split.test]))
    model = xgboost.XGBClassifier(random_state=seed).fit(train, labels)
    return {"y": y[split.test], "p": model.predict_proba(test)[:, 1]}


def _under_published(table: pd.DataFrame, labels: dict[str, str]) -> pd.DataFrame:
    theirs = pd.DataFrame([labels | published.scores(published.SMOTE)])
    return pd.concat([theirs, table], ignore_index=True)[table.columns]
