"""Paper B's own figures, under our names, and what they imply about its test sets."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ctr_helpers.evaluation import classification
from ctr_helpers.report.ledger import Erratum
from ctr_helpers.study.quoted import published

PAPER = published()["paper_b"]
ROUNDING = 0.005  # it prints two decimals
CONTROL, UNDER, SMOTE, SELECTED = "No resampling", "Under-sampling", "SMOTE", "SMOTE + SHAP"
PUBLISHED_AS = {UNDER: "under_sampling", SMOTE: "smote", SELECTED: "smote_shap"}  # it has no control
COLUMNS = {"auc": "AUC", "log_loss": "log loss"}


def scores(experiment: str, model: str = "stack") -> dict[str, Any]:
    if experiment not in PUBLISHED_AS:
        return {}
    return _titled(PAPER["experiments"][PUBLISHED_AS[experiment]][model])


def on_avazu() -> list[dict[str, Any]]:
    """Its own results, the BARS benchmark's, and those that it cites."""
    bars = published()["bars"]
    own = {"source": "Paper B", "rows": PAPER["rows"], "protocol": "stratified 80/20, as stated"}
    board = {"source": "BARS, Avazu x4", "rows": bars["rows"], "protocol": bars["protocol"]}
    entries = [{"model": f"Stack, {name}"} | own | scores(name) for name in PUBLISHED_AS]
    entries += [{"model": name, "AUC": area} | board for name, area in bars["auc"].items()]
    return entries + [{"protocol": "not given"} | _titled(cited) for cited in PAPER["cited_on_avazu"]]


def arithmetic() -> pd.DataFrame:
    rate, smote, under = PAPER["click_rate"], scores(SMOTE), scores(UNDER)
    accuracy, precision, recall = smote["accuracy"], smote["precision"], smote["recall"]
    given = f"SMOTE: precision {precision}, recall {recall}"
    rows = [
        {"from": given, "follows": f"accuracy at {share:.0%} clicks", "published": accuracy}
        | classification.implied_accuracy(precision, recall, share, ROUNDING).columns("value")
        for share in (rate, 0.5)
    ]
    rows += [
        {"from": f"{given}, accuracy {accuracy}", "follows": "click rate of the test set", "published": rate}
        | classification.implied_click_rate(accuracy, precision, recall, ROUNDING).columns("value"),
        {
            "from": f"Under-sampling: precision {under['precision']}, any recall",
            "follows": f"lowest accuracy at {rate:.0%} clicks",
            "published": under["accuracy"],
            "value": classification.lowest_accuracy(under["precision"] - ROUNDING, rate),
        },
    ]
    return pd.DataFrame(rows)[["from", "follows", "value", "value low", "value high", "published"]]


def errata() -> list[Erratum]:
    """Each stands only if the recomputed figure misses the published one by more than its rounding."""
    rate, smote, under = PAPER["click_rate"], scores(SMOTE), scores(UNDER)
    accuracy, precision, recall = smote["accuracy"], smote["precision"], smote["recall"]
    implied = classification.implied_accuracy(precision, recall, rate, ROUNDING)
    needed = classification.implied_click_rate(accuracy, precision, recall, ROUNDING)
    lowest = classification.lowest_accuracy(under["precision"] - ROUNDING, rate)
    found = []
    if not needed.low - ROUNDING <= rate <= needed.high + ROUNDING:
        found.append(
            Erratum(
                "B",
                "Tables 10 and 11, the SMOTE stacks",
                f"accuracy {accuracy}, precision {precision} and recall {recall} at {rate:.0%} clicks",
                f"accuracy {implied.value:.2f}; the three need {needed.low:.0%} to {needed.high:.0%} clicks",
                "yes",
                "The headline figures cannot all come from the stated test set. They fit a balanced one.",
            )
        )
    if under["accuracy"] + ROUNDING < lowest:
        found.append(
            Erratum(
                "B",
                "Table 9, the under-sampling stack",
                f"accuracy {under['accuracy']:.2f} and precision {under['precision']} at {rate:.0%} clicks",
                f"accuracy of at least {lowest:.2f}",
                "perhaps",
                "Its accuracy and precision would be of another test set, but balancing by under-sampling"
                " leaves an AUC as it is.",
            )
        )
    return found


def _titled(figures: Mapping[str, Any]) -> dict[str, Any]:
    return {COLUMNS.get(key, key): value for key, value in figures.items()}
