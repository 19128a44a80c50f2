"""SHAP values of a meta-model whose inputs are base models' probabilities and raw features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
import xgboost

from ctr_helpers.data.values import as_text
from ctr_helpers.ensemble.stacking_meta import MetaInputs, tree_shap
from ctr_helpers.evaluation.explanation import explanation_of
from ctr_helpers.training.trees import from_bytes

if TYPE_CHECKING:
    import shap

COMMON_ROWS = 20  # a value with fewer rows is too noisy to show, and might single out a person


@dataclass(frozen=True, eq=False, repr=False)
class Attribution:
    models: list[str]  # the inputs that are base models' probabilities
    inputs: pd.DataFrame  # raw values of the explained rows
    values: pd.DataFrame  # their SHAP values
    by_fold: pd.DataFrame  # mean |SHAP| on each fold, by a meta-model fitted on the others
    base: float
    booster: xgboost.Booster  # the explained model
    encode: MetaInputs

    @classmethod
    def of(cls, encode: MetaInputs, p: pd.DataFrame, X: pd.DataFrame, result: Mapping[str, Any]) -> Self:
        inputs = _side_by_side(p, X)
        values, by_fold = (pd.DataFrame(result[key], columns=inputs.columns) for key in ("values", "by_fold"))
        models, booster = list(inputs.columns[: p.shape[1]]), from_bytes(result["booster"])
        return cls(models, inputs, values, by_fold, float(result["base"]), booster, encode)

    def __repr__(self) -> str:
        return (
            f"SHAP values of {len(self.values):,} training rows, for {len(self.models)} base models and"
            f" {len(self.ranking)} features"
        )

    @property
    def explanation(self) -> "shap.Explanation":
        """The explained training rows, in log-odds."""
        return explanation_of(self.values.to_numpy(), self.base, self.inputs)

    def explain(self, probabilities: pd.DataFrame, X: pd.DataFrame) -> "shap.Explanation":
        """Any rows, given their base models' probabilities."""
        values, base = tree_shap(self.booster, self.encode(probabilities, X))
        return explanation_of(values, base, _side_by_side(probabilities, X[self.encode.features]))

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


def _side_by_side(probabilities: pd.DataFrame, X: pd.DataFrame) -> pd.DataFrame:
    named = probabilities.rename(columns="p({})".format)
    return pd.concat([named.reset_index(drop=True), X.reset_index(drop=True)], axis=1)
