"""SHAP values of a meta-model whose inputs are base models' probabilities and raw features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xgboost

from ctr_helpers.data.values import as_text

COMMON_ROWS = 20  # a value with fewer rows is too noisy to show, and might single out a person


def tree_shap(booster: xgboost.Booster, X: np.ndarray) -> tuple[np.ndarray, float]:
    """Exact TreeSHAP values in log-odds, and the base value. Together they sum to each row's logit."""
    contributions = booster.predict(xgboost.DMatrix(X), pred_contribs=True)
    return contributions[:, :-1], float(contributions[0, -1])


@dataclass(frozen=True, eq=False)
class Attribution:
    models: list[str]  # the inputs that are base models' probabilities
    inputs: pd.DataFrame  # raw values of the explained rows
    values: pd.DataFrame  # their SHAP values
    by_fold: pd.DataFrame  # mean |SHAP| on each fold, by a meta-model fitted on the others
    base: float
    example: pd.DataFrame  # one impression: each input's `value` and `SHAP`

    @property
    def importance(self) -> pd.Series:
        """Mean |SHAP| of every input, largest first."""
        return self.values.abs().mean().sort_values(ascending=False, kind="stable")

    @property
    def ranking(self) -> list[str]:
        """The raw features, most important first."""
        return list(self.importance.index.drop(self.models))

    @property
    def fold_ranks(self) -> pd.DataFrame:
        """(folds, raw features)."""
        return (
            self.by_fold.drop(columns=self.models).rank(axis=1, ascending=False, method="first").astype(int)
        )

    def shares(self) -> pd.DataFrame:
        """Each base model's share of all |SHAP|, the raw features' share, and their range over the folds."""
        sizes = pd.concat([self.importance.to_frame().T, self.by_fold], ignore_index=True)
        groups = sizes[self.models].assign(**{"raw features": sizes[self.ranking].sum(axis=1)})
        shares = groups.div(groups.sum(axis=1), axis=0).astype(float)
        columns = {"share": shares.iloc[0], "share low": shares[1:].min(), "share high": shares[1:].max()}
        return pd.DataFrame(columns).rename_axis("input").reset_index()

    def shares_by(self, feature: str, most: int = 5) -> pd.DataFrame:
        """How the base models divide their |SHAP| on each of a feature's commonest values, or quantiles."""
        column = self.inputs[feature]
        if column.dtype.kind == "f":
            column = pd.qcut(column, most, duplicates="drop").astype("str")
        levels = as_text(column).astype("str").fillna("(missing)")
        counts = levels.value_counts()
        common = counts[counts >= COMMON_ROWS].index[:most]
        groups = self.values[self.models].abs().groupby(levels.where(levels.isin(common), "(others)"))
        sizes, rows = groups.sum().astype(float), groups.size()
        table = sizes.div(sizes.sum(axis=1), axis=0).assign(rows=rows)
        table = table.loc[[*common, *table.index.difference(common)]].rename_axis("value").reset_index()
        return table.assign(feature=feature)[["feature", "value", "rows", *self.models]]
