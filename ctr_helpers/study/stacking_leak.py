"""Notebook 05's demonstration of SMOTE before the split. Every such score is marked LEAKY."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ctr_helpers.ensemble.leak import leaky_stack, lone_xgboost
from ctr_helpers.ensemble.stacking import Stack
from ctr_helpers.evaluation import auc_estimates
from ctr_helpers.report import stacking_claims, stacking_figures
from ctr_helpers.report import stacking_tables as tables
from ctr_helpers.report.stacking_tables import Scores
from ctr_helpers.study.run import Study
from ctr_helpers.study.stacking_setup import Setup

LEAKY, CLEAN = "LEAKY: SMOTE, then split", "Leak-free: split, then SMOTE"
UNSEEN = "LEAKY model on real rows that it never saw"


def show_arithmetic(study: Study) -> None:
    caption = "What paper B's own figures imply about its test sets. Ranges allow for their rounding."
    study.table(tables.arithmetic(), "stack_arithmetic", caption, simulated=False)
    study.claims(stacking_claims.arithmetic(), simulated=False)


def show_leak(setup: Setup, clean: Stack) -> None:
    study, leaky = setup.study, leaky_stack(setup.stacker, setup.parts)
    runs = {
        LEAKY: (leaky.y, leaky.p, None),  # a synthetic row has no user
        CLEAN: (setup.y, setup.tested(clean.test), setup.users),
        UNSEEN: (setup.y, setup.tested(leaky.unseen), setup.users),
    }
    table = _beside_published(study, runs)
    table.insert(
        2, "synthetic test rows", table["protocol"].map({LEAKY: leaky.synthetic.mean(), CLEAN: 0, UNSEEN: 0})
    )
    caption = (
        "The same stack on all features, with SMOTE before and after the split. LEAKY rows are no result."
    )
    study.table(table, "stack_leak", caption)
    figure = stacking_figures.leak(table, leaky.y, leaky.p, leaky.synthetic)
    study.figure(
        figure, "stack_leak", "The leak: AUC by protocol, and the LEAKY stack's scores by kind of row."
    )
    aucs = setup.aucs({CLEAN: clean.test, UNSEEN: leaky.unseen})
    area, gap = table.set_index("protocol")["AUC"], (aucs[UNSEEN] - aucs[CLEAN]).interval()
    print(
        f"SMOTE before the split moves the reported AUC by {area[LEAKY] - area[CLEAN]:+.4f}."
        f" On real rows it moves the AUC by {gap.value:+.4f} [{gap.low:+.4f}, {gap.high:+.4f}]."
    )


def show_lone_xgboost(setup: Setup) -> None:
    protocols = {
        f"{LEAKY}; fractional codes": {"leaky": True, "rounded": False},
        f"{LEAKY}; rounded codes": {"leaky": True, "rounded": True},
        f"{CLEAN}; fractional codes": {"leaky": False, "rounded": False},
    }
    shared = {"X": setup.log.features("all"), "y": setup.log.y, "seed": setup.stacker.seed}
    results = setup.study.map(lone_xgboost, [shared | own for own in protocols.values()], "one XGBoost")
    runs = {name: (result["y"], result["p"], None) for name, result in zip(protocols, results, strict=True)}
    caption = "One untuned XGBoost on label codes, with no network and no stack. LEAKY rows are no result."
    setup.study.table(_beside_published(setup.study, runs), "stack_leak_xgboost", caption)


def _beside_published(
    study: Study, runs: Mapping[str, tuple[np.ndarray, np.ndarray, np.ndarray | None]]
) -> pd.DataFrame:
    rows = [
        {"protocol": "Published (Avazu)", "test click rate": np.nan} | tables.published_scores(tables.SMOTE)
    ]
    for name, (y, p, users) in runs.items():
        area = auc_estimates(y, {name: p}, users, study.params.resamples, study.params.seed)[name]
        rows.append(
            {"protocol": name, "test click rate": y.mean()} | tables.metrics(y, Scores(p, p), area, users)
        )
    return tables.with_intervals(pd.DataFrame(rows), "AUC")
