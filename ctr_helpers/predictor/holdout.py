"""How a model does on rows that it did not train on."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ctr_helpers.data import Log, Split, cold_start_groups, random_split, time_split
from ctr_helpers.data.features import Field, derive
from ctr_helpers.ensemble import model_title
from ctr_helpers.errors import InputError
from ctr_helpers.evaluation import Interval, auc_estimates, ratio_of_sums, reliability, scores
from ctr_helpers.predictor.explain import shap_values
from ctr_helpers.training import Estimator

BASELINE = "logistic"
FEWEST_CLICKS = 10  # below this, an AUC and its interval mean nothing
EXPLAINED_ROWS, BACKGROUND_ROWS = 150, 16
Trainer = Callable[[str, pd.DataFrame, np.ndarray], Estimator]  # from a model's name, features and rows


@dataclass(frozen=True, repr=False)
class Report:
    """`print` it, or use its tables. `X low` and `X high` are X's 95% interval, from resampling users."""

    held_out: str
    leaderboard: pd.DataFrame
    groups: pd.DataFrame
    calibration: pd.DataFrame
    importance: pd.DataFrame

    def __repr__(self) -> str:
        tables = {
            "Leaderboard (95% intervals; the gain is in AUC, over logistic regression)": self.leaderboard,
            "New against known; 'ratio' is predicted over observed clicks, ideally 1": self.groups,
            "Calibration, by fifths of the predictions": self.calibration,
            "Most important columns (mean absolute SHAP value, in log-odds)": self.importance.head(10),
        }
        return "\n\n".join([self.held_out, *(f"{title}\n{_text(table)}" for title, table in tables.items())])


def _text(table: pd.DataFrame) -> str:
    text = table.map(lambda cell: f"{cell:.4f}".replace("nan", "-") if isinstance(cell, float) else cell)
    for name in [name for name in table if f"{name} low" in table]:
        interval = " [" + text.pop(f"{name} low") + ", " + text.pop(f"{name} high") + "]"
        text[name] += interval.where(table[name].notna(), "")
    return text.to_string(index=False)


def choose_split(log: Log, seed: int) -> tuple[Split, bool, str]:
    """The latest rows where the log allows it, else a stratified sample; which; and that in words."""
    try:
        split = time_split(log)
    except InputError as error:
        split, by_time = random_split(log.y, seed), False
        which = f"a stratified random sample of {len(split.test):,} rows, because {error}"
    else:
        periods, by_time = len(np.unique(np.asarray(log.periods)[split.test])), True
        which = f"the latest {len(split.test):,} rows: the last {periods} {log.schema.period}(s) of the log."
    return split, by_time, "Simulated data. " * log.simulated + f"Held out: {which}"


def _members(estimator: Estimator, X: pd.DataFrame) -> dict[str, np.ndarray]:
    """An ensemble's members; those that differ only in their fold's number are averaged."""
    members = estimator.member_probabilities(X) if hasattr(estimator, "member_probabilities") else {}
    kinds: dict[str, list[np.ndarray]] = {}
    for name, p in members.items():
        kinds.setdefault(re.sub(r" \d+$", "", name), []).append(p)
    return {f"member: {kind}": np.mean(folds, axis=0) for kind, folds in kinds.items()}


def _leaderboard(
    y: np.ndarray, predictions: dict[str, np.ndarray], users: np.ndarray, base_rate: float
) -> pd.DataFrame:
    areas, baseline = auc_estimates(y, predictions, users), model_title(BASELINE)
    rows = [
        {"model": name}
        | areas[name].interval().columns("AUC")
        | (areas[name] - areas[baseline]).interval().columns("gain")
        | {key: value for key, value in scores(y, p, base_rate).items() if "log loss" in key}
        for name, p in predictions.items()
    ]
    return pd.DataFrame(rows).sort_values("AUC", ascending=False, kind="stable", ignore_index=True)


def _group(name: str, y: np.ndarray, p: np.ndarray, users: np.ndarray) -> dict[str, object]:
    area = ratio = Interval(np.nan, np.nan, np.nan)
    if min(y.sum(), len(y) - y.sum()) >= FEWEST_CLICKS:
        area = auc_estimates(y, {name: p}, users)[name].interval()
        ratio = ratio_of_sums(p, y, users)
    counts = {"rows": len(y), "click rate": y.mean(), "predicted": p.mean()}
    return {"group": name, **counts, **ratio.columns("ratio"), **area.columns("AUC")}


def evaluate(
    log: Log, fields: Mapping[str, Field], split: Split, held_out: str, model: str, train: Trainer
) -> Report:
    """Train as the saved model will be, but without the test rows; history does not count them either."""
    seen, test = split.seen, split.test
    X = derive(log.frame, log.schema, fields, log.past(fields, seen))
    X_test, y = X.iloc[test], log.y[test].astype(np.int64)
    users = np.arange(len(test)) if log.users is None else log.users[test]

    estimator = train(model, X, seen)
    p = estimator.predict_proba(X_test)[:, 1]
    predictions = {model_title(model): p}
    predictions |= _members(estimator, X_test)
    if model != BASELINE:
        predictions[model_title(BASELINE)] = train(BASELINE, X, seen).predict_proba(X_test)[:, 1]

    masks: dict[str, np.ndarray] = {}
    for name, mask in cold_start_groups(log, split).items():
        masks |= {name: mask} if name == "all" else {name: mask, name.replace("new", "known"): ~mask}
    groups = [_group(name, y[mask], p[mask], users[mask]) for name, mask in masks.items() if mask.any()]

    if "new users" in masks and not masks["new users"].any():
        held_out += "\nEvery held-out user is also in training, so expect less than this for new users."

    random = np.random.default_rng(0)
    explained, background = random.permutation(test)[:EXPLAINED_ROWS], random.choice(seen, BACKGROUND_ROWS)
    effects = shap_values(estimator, fields, X.iloc[explained], X.iloc[background]).abs().mean()
    curve = reliability(y, p, bins=5).rename(columns={"low": "observed low", "high": "observed high"})
    leaderboard = _leaderboard(y, predictions, users, float(log.y[seen].mean()))
    if leaderboard.set_index("model")["gain high"][model_title(model)] < 0:
        held_out += f"\nLogistic regression ranked these rows better than {model}: consider --model logistic."
    return Report(
        held_out,
        leaderboard,
        pd.DataFrame(groups),
        curve.drop(columns="clicks"),
        effects.sort_values(ascending=False).rename_axis("column").reset_index(name="effect"),
    )
