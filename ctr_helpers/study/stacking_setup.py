"""What every step of notebook 05 shares: one log, one split and one stacker."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from ctr_helpers.data import Log, random_split
from ctr_helpers.ensemble.resampling import check_smote
from ctr_helpers.ensemble.stacking import Stack, Stacker
from ctr_helpers.ensemble.stacking_folds import Parts
from ctr_helpers.evaluation import Estimate, auc_estimates
from ctr_helpers.evaluation.attribution import COMMON_ROWS
from ctr_helpers.models import MODELS
from ctr_helpers.report import published
from ctr_helpers.report.claims import Claim
from ctr_helpers.report.stacking_tables import STACK, Scores
from ctr_helpers.study.run import Study
from ctr_helpers.study.settings import model_settings

MADE_UP = "made-up"


@dataclass(frozen=True, eq=False, repr=False)
class Setup:
    study: Study
    log: Log
    parts: Parts  # a made-up impression follows the test rows, so that the base models score it too
    stacker: Stacker
    y: np.ndarray  # of the test rows
    users: np.ndarray | None

    @property
    def size(self) -> str:
        return f"{len(self.log):,} rows, {len(self.y):,} of them test rows"

    @property
    def is_published_log(self) -> bool:
        return bool(self.log.name == published()["paper_b"]["dataset"])

    def tested(self, p: np.ndarray | pd.Series) -> np.ndarray:
        """Probabilities without the made-up impression's."""
        return np.asarray(p)[..., : len(self.y)]

    def scores(self, stack: Stack) -> dict[str, Scores]:
        """The meta-model learns from untouched rows, so it needs no correction."""
        members = stack.members
        pairs = {name: (members.uncorrected[name], members.test[name]) for name in members.test}
        return {
            name: Scores(*map(self.tested, pair))
            for name, pair in (pairs | {STACK: [stack.test] * 2}).items()
        }

    def aucs(self, predictions: dict[str, np.ndarray]) -> dict[str, Estimate]:
        """Every call draws the same users, so any two of these estimates are paired."""
        params, tested = self.study.params, {name: self.tested(p) for name, p in predictions.items()}
        return auc_estimates(self.y, tested, self.users, params.resamples, params.seed)

    def claims(self, claims: list[Claim]) -> None:
        """Another real log says nothing about claims made for Avazu."""
        if self.log.simulated or self.is_published_log:
            self.study.claims(claims)


def prepare(study: Study) -> Setup:
    params, name = study.params, study.log_names[0]
    log = study.log(name)
    if len(rows := study.at_most("stack_rows", np.arange(len(log)), f"Sample of {name}")) < len(log):
        log = log.take(rows)
        log = replace(log, frame=log.frame.apply(lambda column: column.cat.remove_unused_categories()))
    split = random_split(log.y, params.seed)
    # Four SMOTE stacks and the random draws; five runs on whole parts each cost about two on folds.
    check_smote(
        log.y,
        log.frame.shape[1],
        share=len(split.train) / len(log) * (1 - 1 / params.folds),
        runs=params.folds * (4 + params.random_draws) + 10,
        workers=study.workers,
        hours=params.smote_hours,
    )
    X = log.features("all")
    networks = {model: model.removesuffix("_tr") for model in params.stack_models}
    stacker = Stacker(
        {
            model: model_settings(study, name, network, (X, log.y, split)) if network in MODELS else {}
            for model, network in networks.items()
        },
        folds=params.folds,
        grid=list(product(params.meta_depths, params.meta_learning_rates)),
        seed=params.seed,
        smote_hours=params.smote_hours,
        map=study.map,
    )
    train, valid, test = map(len, split)
    print(f"{name}: {X.shape[1]} features; {train:,} training, {valid:,} validation and {test:,} test rows.")
    if X.shape[1] <= params.top_features:
        print("`top_features` is no less than that, so every selection method will keep every feature.")
    parts = Parts.of(X, log.y, split).also_scoring(made_up_impression(log.take(split.train)))
    users = None if log.users is None else log.users[split.test]
    return Setup(study, log, parts, stacker, log.y[split.test], users)


def made_up_impression(log: Log) -> pd.DataFrame:
    """The features of nobody's impression: each column's commonest value, shown to an invented user."""
    row = {name: column.value_counts(dropna=False).index[0] for name, column in log.frame.items()}
    kinds = log.schema.columns
    labels = [name for name in kinds if kinds[name].kind in ("categorical", "list")]
    personal = [*log.schema.identifiers] or sorted(labels, key=lambda name: log.frame[name].nunique())[-1:]
    rare = [name for name in labels if (log.frame[name] == row[name]).sum() < COMMON_ROWS]
    row |= {name: MADE_UP for name in labels if name in personal or name in rare and pd.notna(row[name])}
    frame = pd.DataFrame([row], dtype="str").astype("category")
    return replace(log, frame=frame, y=log.y[:1]).features("all")
