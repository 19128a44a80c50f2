"""Notebook 05's tables."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ctr_helpers.evaluation import Estimate, Interval, classification, ratio_of_sums, row_losses
from ctr_helpers.report import published

CONTROL, UNDER, SMOTE, SELECTED = "No resampling", "Under-sampling", "SMOTE", "SMOTE + SHAP"
PUBLISHED_AS = {UNDER: "under_sampling", SMOTE: "smote", SELECTED: "smote_shap"}
STACK, BEST = "Stack", "Best base model"
METRICS = {
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "auc": "AUC",
    "log_loss": "log loss",
}
CELLS = ["true negatives", "false positives", "false negatives", "true positives"]
ROUNDING = 0.005  # paper B prints two decimals


class Scores(NamedTuple):
    """One model's test probabilities, before and after they are brought back to the real click rate."""

    uncorrected: np.ndarray
    recalibrated: np.ndarray


def gather(row: pd.Series, name: str) -> Interval:
    return Interval(row[name], row[f"{name} low"], row[f"{name} high"])


def with_intervals(table: pd.DataFrame, *names: str) -> pd.DataFrame:
    """Only these columns keep their intervals, so that the table fits a page."""
    bounds = [column for column in table if column.endswith((" low", " high"))]
    return table.drop(columns=[column for column in bounds if column.rsplit(" ", 1)[0] not in names])


def log_loss(y: np.ndarray, p: np.ndarray) -> float:
    return float(row_losses(y, p).mean())


def metrics(y: np.ndarray, scores: Scores, auc: Estimate, users: np.ndarray | None) -> dict[str, Any]:
    loss = ratio_of_sums(row_losses(y, scores.recalibrated), np.ones(len(y)), users)
    intervals = classification.threshold_scores(y, scores.uncorrected) | {
        "AUC": auc.interval(),
        "log loss": loss,
    }
    return {key: value for name, own in intervals.items() for key, value in own.columns(name).items()}


def published_scores(experiment: str) -> dict[str, Any]:
    """The published stack's, under our column names. The paper has no control."""
    experiments = published()["paper_b"]["experiments"]
    return _titled(experiments[PUBLISHED_AS[experiment]]["stack"]) if experiment in PUBLISHED_AS else {}


def confusions(y: np.ndarray, scores: Mapping[str, Mapping[str, Scores]]) -> pd.DataFrame:
    rows = [
        (experiment, model, *classification.confusion(y, own.uncorrected).ravel())
        for experiment, models in scores.items()
        for model, own in models.items()
    ]
    return pd.DataFrame(rows, columns=["experiment", "model", *CELLS])


def across_experiments(stacks: pd.DataFrame) -> pd.DataFrame:
    table = with_intervals(stacks, "AUC over control").drop(columns=["model", "uncorrected log loss"])
    table.loc[table["experiment"] == CONTROL, table.columns.str.startswith("AUC over")] = np.nan
    return table.assign(
        **{"published AUC": [published_scores(name).get("AUC") for name in table["experiment"]]}
    )


def context(stacks: pd.DataFrame, log: str, rows: int) -> pd.DataFrame:
    paper, bars = published()["paper_b"], published()["bars"]
    ours = {"source": f"This run, on {log}", "rows": rows, "protocol": "stratified 80/20, real test rows"}
    theirs = {"source": "Paper B", "rows": paper["rows"], "protocol": "stratified 80/20, as stated"}
    board = {"source": "BARS, Avazu x4", "rows": bars["rows"], "protocol": bars["protocol"]}
    entries = [
        {"model": f"Stack, {row['experiment']}"} | ours | row
        for row in stacks.drop(columns="model").to_dict("records")
    ]
    entries += [{"model": f"Stack, {name}"} | theirs | published_scores(name) for name in PUBLISHED_AS]
    entries += [{"model": name, "AUC": area} | board for name, area in bars["auc"].items()]
    entries += [{"protocol": "not given"} | _titled(cited) for cited in paper["cited_on_avazu"]]
    table = pd.DataFrame(entries).astype({"rows": "Int64"})
    return table[["model", "source", "rows", "protocol", "AUC", "accuracy", "log loss"]]


def arithmetic() -> pd.DataFrame:
    rate, smote, under = (
        published()["paper_b"]["click_rate"],
        published_scores(SMOTE),
        published_scores(UNDER),
    )
    accuracy, precision, recall = (smote[name] for name in ("accuracy", "precision", "recall"))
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


def _titled(figures: Mapping[str, Any]) -> dict[str, Any]:
    return {METRICS.get(key, key): value for key, value in figures.items()}
