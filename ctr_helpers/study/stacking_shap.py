"""Notebook 05's explanation of the meta-model."""

import pandas as pd

from ctr_helpers.ensemble.stacking import Stack
from ctr_helpers.evaluation.attribution import Attribution
from ctr_helpers.report import published, shap_figures, stacking_claims
from ctr_helpers.study.stacking_setup import Setup

SHARE_FEATURES = 4  # the top features by which the base models' shares are broken down


def explain(setup: Setup, stack: Stack) -> Attribution:
    attribution = setup.stacker.explain(setup.parts, stack.members, setup.study.params.shap_rows)
    rows = len(attribution.values)
    print(f"SHAP explains {rows:,} of the {len(setup.parts.y):,} training rows (`shap_rows`).")
    return attribution


def show_summary(setup: Setup, attribution: Attribution) -> None:
    study, params = setup.study, setup.study.params
    rows = min(params.plot_rows, len(attribution.values))
    study.figure(
        shap_figures.summary(attribution, params.top_features, rows),
        "shap_summary",
        f"SHAP values of the base models and the top features, for {rows:,} training rows (`plot_rows`).",
    )
    study.figure(
        shap_figures.top_features(attribution, params.top_features),
        "shap_top_features",
        "The top raw features by mean |SHAP|. Dots are the folds.",
    )


def show_stability(setup: Setup, attribution: Attribution) -> None:
    top, ranking, ranks = setup.study.params.top_features, attribution.ranking, attribution.fold_ranks
    theirs = published()["paper_b"]["shap_ranking"] if setup.is_published_log else []
    table = pd.DataFrame(
        {
            "mean |SHAP|": attribution.importance[ranking],
            "rank": pd.Series(range(1, len(ranking) + 1), ranking),
            "best in a fold": ranks.min(),
            "worst in a fold": ranks.max(),
            f"folds in top {top}": (ranks <= top).sum(),
            "published rank": pd.Series(range(1, len(theirs) + 1), theirs, "Int64"),
        }
    )
    table = table.loc[ranking].dropna(axis=1, how="all").convert_dtypes().rename_axis("feature").reset_index()
    caption = "The ranking of raw features, and its stability across folds."
    setup.study.table(table, "shap_ranking", caption)
    setup.study.figure(shap_figures.stability(ranks[ranking], theirs, top), "shap_ranking", caption)
    folds = len(ranks)
    agreement = (ranks.T.corr().to_numpy().sum() - folds) / (folds * (folds - 1))
    print(f"Mean rank correlation between two folds, whose training rows overlap: {agreement:.2f}.")
    if theirs:
        setup.claims(stacking_claims.ranking(ranking, ranks, len(setup.log), setup.size))


def show_waterfall(setup: Setup, attribution: Attribution) -> None:
    setup.study.figure(
        shap_figures.waterfall(attribution, setup.study.params.top_features),
        "shap_waterfall",
        "One made-up impression (each column's commonest value, and an invented user), explained.",
    )


def show_shares(setup: Setup, attribution: Attribution) -> None:
    study = setup.study
    caption = "Each base model's share of the meta-model's output (of all |SHAP|), with its range over folds."
    study.table(attribution.shares(), "shap_model_shares", caption)
    identifiers = setup.log.schema.identifiers  # a breakdown by user would name people
    features = [name for name in attribution.ranking if name not in identifiers][:SHARE_FEATURES]
    if features:
        table = pd.concat(map(attribution.shares_by, features), ignore_index=True)
        caption = "How the base models divide their part of the output, by the values of the top features."
        study.table(table, "shap_shares_by_feature", caption)
        study.figure(shap_figures.shares(table, attribution.models), "shap_shares_by_feature", caption)
