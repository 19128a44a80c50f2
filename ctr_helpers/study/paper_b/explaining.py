"""SHAP on the meta-model: the ranking of features, one made-up impression, and the base models' shares."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ctr_helpers.data import Log
from ctr_helpers.ensemble.attribution import COMMON_ROWS, Attribution
from ctr_helpers.ensemble.stacking import Stack
from ctr_helpers.evaluation import Interval
from ctr_helpers.study.paper_b.published import PAPER
from ctr_helpers.study.paper_b.trial import Trial

if TYPE_CHECKING:
    import shap

MADE_UP = "made-up"
SHARE_FEATURES = 3  # the top features by which the base models' shares are broken down


def explain(trial: Trial, stack: Stack) -> Attribution:
    return trial.stacker.explain(stack.base, trial.study.params.shap_rows)


def explain_rows(attribution: Attribution, stack: Stack, X: pd.DataFrame) -> "shap.Explanation":
    """`stack` is the one that `attribution` was made from."""
    return attribution.explain(stack.model.base_probabilities(X), X)


def ranking_table(trial: Trial, attribution: Attribution) -> pd.DataFrame:
    top, ranking, ranks = trial.study.params.top_features, attribution.ranking, attribution.fold_ranks
    table = pd.DataFrame(
        {
            "mean |SHAP|": attribution.importance[ranking],
            "rank": _places(ranking),
            "best in a fold": ranks.min(),
            "worst in a fold": ranks.max(),
            f"folds in top {top}": (ranks <= top).sum(),
        }
    ).loc[ranking]
    if trial.is_published_log:
        table["published rank"] = _places(PAPER["shap_ranking"])
    return table.convert_dtypes().rename_axis("feature").reset_index()


def overlap(ranking: Sequence[str], fold_ranks: pd.DataFrame) -> Interval:
    """How many of the published top ten are in ours, and the range of that count over the folds."""
    theirs = PAPER["shap_ranking"]
    shared = len(set(ranking[: len(theirs)]) & set(theirs))
    counts = [shared, *(fold_ranks.reindex(columns=theirs) <= len(theirs)).sum(axis=1)]
    return Interval(shared, min(counts), max(counts))


def agreement_table(trial: Trial, attribution: Attribution) -> pd.DataFrame:
    ranks = attribution.fold_ranks
    between_folds = ranks.T.corr().to_numpy()[np.triu_indices(len(ranks), 1)]
    row = {"rank correlation of two folds": between_folds.mean()}
    if trial.is_published_log:
        row |= overlap(attribution.ranking, ranks).columns("shared with the published ten")
    return pd.DataFrame([row])


def shares_by_feature(trial: Trial, attribution: Attribution) -> pd.DataFrame:
    identifiers = trial.log.schema.identifiers  # a breakdown by user would name people
    features = [name for name in attribution.ranking if name not in identifiers][:SHARE_FEATURES]
    tables = [attribution.shares_by(feature) for feature in features]
    if not tables:
        return pd.DataFrame(columns=["feature", "value", "rows", *attribution.models])
    return pd.concat(tables, ignore_index=True)


def made_up_impression(log: Log) -> pd.DataFrame:
    """The features of nobody's impression: each column's commonest value, shown to an invented user."""
    row = {name: column.value_counts(dropna=False).index[0] for name, column in log.frame.items()}
    labels = [name for name, column in log.schema.columns.items() if column.kind in ("categorical", "list")]
    personal = list(log.schema.identifiers)
    if labels and not personal:
        personal = [max(labels, key=lambda name: log.frame[name].nunique())]
    for name in labels:
        is_rare = pd.notna(row[name]) and (log.frame[name] == row[name]).sum() < COMMON_ROWS
        if name in personal or is_rare:
            row[name] = MADE_UP
    frame = pd.DataFrame([row], dtype="str").astype("category")
    return replace(log, frame=frame, y=log.y[:1]).features("all")


def _places(names: list[str]) -> pd.Series:
    return pd.Series(range(1, len(names) + 1), names)
