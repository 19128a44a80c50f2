"""Paper B's claims, as rows of the ledger. Every verdict rests on the leak-free protocol."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from ctr_helpers.ensemble import model_title
from ctr_helpers.evaluation import Estimate, Interval
from ctr_helpers.report import published
from ctr_helpers.report import stacking_tables as tables
from ctr_helpers.report.claims import (
    Claim,
    arithmetic_claim,
    gain_claim,
    level_claim,
    with_fewer_rows,
)
from ctr_helpers.report.stacking_tables import (
    BEST,
    ROUNDING,
    SELECTED,
    SMOTE,
    UNDER,
    gather,
    published_scores,
)

MARGIN = 0.01  # the last printed digit
RANKING_MARGIN = 2  # of the published top ten


def experiments(
    stacks: pd.DataFrame, aucs: Mapping[str, Estimate], members: Mapping[str, Estimate], rows: int, size: str
) -> list[Claim]:
    """`stacks` and `aucs` are by experiment; `members` are the base models on the selected features."""
    paper, headline, under = published()["paper_b"], published_scores(SELECTED), published_scores(UNDER)
    final, subject = stacks.loc[SELECTED], "With SMOTE and the top SHAP features, the stack"
    claims = [
        level_claim("B", f"{subject} reaches its published {name}", headline[name], ours, size, MARGIN)
        for name in ("AUC", "accuracy", "precision", "recall")
        if pd.notna((ours := gather(final, name)).value)
    ]
    loss = gather(final, "log loss")  # lower is better, so the rule applies to its negative
    verdict = level_claim(
        "B", "", -headline["log loss"], Interval(-loss.value, -loss.high, -loss.low), size, MARGIN
    ).verdict
    claim = level_claim(
        "B", f"{subject} reaches its published log loss", headline["log loss"], loss, size, MARGIN
    )
    cited = max(entry.get("auc", 0) for entry in paper["cited_on_avazu"])
    by_size = [
        level_claim(
            "B", f"{subject} beats every AUC that the paper cites", cited, gather(final, "AUC"), size, 0
        ),
        level_claim(
            "B",
            "With under-sampling, the stack reaches its published AUC",
            under["AUC"],
            aucs[UNDER].interval(),
            size,
            MARGIN,
        ),
    ]
    gain, kept = (aucs[SMOTE] - aucs[UNDER]).interval(), (aucs[SELECTED] - aucs[SMOTE]).interval()
    claims += [
        replace(claim, verdict=verdict),
        *(_unless_smaller(claim, rows) for claim in by_size),
        gain_claim(
            "B",
            "SMOTE beats under-sampling in AUC",
            round(published_scores(SMOTE)["AUC"] - under["AUC"], 2),
            gain,
            size,
        ),
        level_claim("B", "The top SHAP features lose no AUC against all features", 0, kept, size, MARGIN),
    ]
    theirs = paper["experiments"]["smote_shap"]
    return claims + [
        gain_claim(
            "B",
            f"On the top SHAP features, {title} beats DeepFM in AUC",
            round(theirs[model]["auc"] - theirs["deepfm"]["auc"], 2),
            (members[title] - members["DeepFM"]).interval(),
            size,
        )
        for model in ("dnn", "gdcn")
        if {title := model_title(model), "DeepFM"} <= set(members)
    ]


def combiners(table: pd.DataFrame, size: str) -> list[Claim]:
    mean, best = (gather(table.loc[name], "stack's lead") for name in ("Plain mean", BEST))
    subject = "Given the top SHAP features too, the meta-model"
    return [
        gain_claim("B", f"{subject} beats a plain mean of its base models in AUC", None, mean, size),
        level_claim("B", f"{subject} matches its best base model in AUC", 0, best, size, MARGIN),
    ]


def selections(table: pd.DataFrame, size: str) -> list[Claim]:
    return [
        gain_claim(
            "B",
            f"SHAP beats {name.lower()} selection in AUC",
            None,
            gather(table.loc[name], "SHAP's lead"),
            size,
        )
        for name in ("Random", "Variance", "Mutual information")
    ]


def members(table: pd.DataFrame, size: str) -> list[Claim]:
    whole = published_scores(SELECTED)["AUC"]
    return [
        gain_claim(
            "B",
            f"Removing {title} from the stack costs AUC",
            round(whole - theirs["auc"], 2),
            gather(table.loc[f"Without {title}"], "whole stack's lead"),
            size,
        )
        for model, theirs in published()["paper_b"]["stack_without"].items()
        if f"Without {(title := model_title(model))}" in table.index
    ]


def ranking(ours: list[str], fold_ranks: pd.DataFrame, rows: int, size: str) -> list[Claim]:
    theirs = published()["paper_b"]["shap_ranking"]
    shared = len(set(ours[: len(theirs)]) & set(theirs))
    counts = [shared, *(fold_ranks.reindex(columns=theirs) <= len(theirs)).sum(axis=1)]
    claim = "SHAP's top ten features are the published ten (the count shared, and its range over folds)"
    overlap = Interval(shared, min(counts), max(counts))
    return [_unless_smaller(level_claim("B", claim, len(theirs), overlap, size, RANKING_MARGIN), rows)]


def arithmetic() -> list[Claim]:
    real, _, rate, under = (row for _, row in tables.arithmetic().iterrows())
    stated = f"the stated {rate['published']:.0%} clicks"
    return [
        arithmetic_claim(
            "B",
            f"The SMOTE stack's accuracy, precision and recall fit a test set with {stated}",
            f"{real['from']}, accuracy {real['published']}",
            f"accuracy would be {real['value']:.2f}; the three need"
            f" {rate['value low']:.0%} to {rate['value high']:.0%} clicks",
            rate["value low"] - ROUNDING <= rate["published"] <= rate["value high"] + ROUNDING,
        ),
        arithmetic_claim(
            "B",
            f"The under-sampling stack's accuracy and precision fit a test set with {stated}",
            f"{under['from']}, accuracy {under['published']:.2f}",
            f"accuracy would be at least {under['value']:.2f}",
            under["published"] + ROUNDING >= under["value"],
        ),
    ]


def _unless_smaller(claim: Claim, rows: int) -> Claim:
    smaller = rows < published()["paper_b"]["rows"]
    return with_fewer_rows(claim) if smaller else claim
