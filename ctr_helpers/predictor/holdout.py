"""How a model does on rows that it did not train on: those that `fit` holds out, or later ones."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.data import Log, Split, random_split, time_split
from ctr_helpers.data.features import identities
from ctr_helpers.data.parse import spread
from ctr_helpers.data.repeats import MOSTLY_DISTINCT, equal_rows, without_copies
from ctr_helpers.data.tables import Source, source_name
from ctr_helpers.errors import InputError, naming
from ctr_helpers.evaluation import Comparison, Interval, grouped_auc, reliability
from ctr_helpers.evaluation.metrics import FEWEST_CLICKS
from ctr_helpers.predictor.baseline import Baseline
from ctr_helpers.predictor.explain import shap_values
from ctr_helpers.predictor.labelled import read_labelled
from ctr_helpers.predictor.model import Predictor
from ctr_helpers.predictor.report import TERMS, Report
from ctr_helpers.training import Estimator

CONSTANT, PER_AD, LOGISTIC = "Constant", "Per-ad mean", "Logistic regression"
EXPLAINED_ROWS, BACKGROUND_ROWS = 150, 16
FEWEST_GROUPS = 50  # to hold some out whole
SAME_LOSS = 1e-3  # relative log losses this close are a tie


def choose_split(log: Log, groups: np.ndarray | None, seed: int) -> tuple[Split, bool, str]:
    """The latest rows where the log allows it, else a random fifth; which; and that in words."""
    try:
        split, by_time = time_split(log), True
    except InputError as error:
        (split, how), by_time = _random_fifth(log, groups, seed), False
        which = f"{log.counts[split.test].sum():,.0f} {_unit(log)} {how}, because {error}"
    else:
        periods = len(np.unique(np.asarray(log.periods)[split.test]))
        which = f"the latest {log.counts[split.test].sum():,.0f} {_unit(log)}"
        which += f": the last {periods} {log.schema.period}(s) of the log."
    return split, by_time, f"Held out: {which}"


def _unit(log: Log) -> str:
    return "rows" if log.weight is None else "impressions"


def _random_fifth(log: Log, groups: np.ndarray | None, seed: int) -> tuple[Split, str]:
    unit, random = equal_rows(log), np.random.default_rng(seed)
    if groups is not None and len(np.unique(groups)) < FEWEST_GROUPS:
        groups = None
    if log.weight is None:
        by_rows = random_split(log.y, seed)  # which refuses a log with too few of a class
        if unit.max() < MOSTLY_DISTINCT * len(log):
            unit = np.arange(len(log))
        if groups is None and unit.max() + 1 == len(log):
            return by_rows, "in a stratified random sample"

    def one_in(step: int, unit: np.ndarray) -> np.ndarray:
        """Whole units, drawn evenly over their click rates."""
        unit = pd.factorize(unit)[0]
        rates = np.bincount(unit, log.y * log.counts) / np.bincount(unit, log.counts)
        order = np.lexsort([random.random(len(rates)), rates])[::-1]
        return np.isin(unit, order[min(step // 2, len(order) - 1) :: step])

    if groups is None:
        is_test, how = one_in(5, unit), "in a stratified random sample"
    elif log.schema.group and log.schema.group != log.schema.user:
        is_test, how = (
            one_in(5, groups),
            f"of whole {log.schema.group!r} groups, in a stratified random sample",
        )
    else:
        is_test = one_in(10, groups) | one_in(9, unit)
        how = "in a stratified random sample, half of it by whole users"
    if any(len(np.unique(log.y[part])) < 2 for part in (is_test, ~is_test)):
        raise InputError(f"{log.name} has too few rows with clicks, or without, to train and test on.")
    return Split(np.flatnonzero(~is_test), np.empty(0, int), np.flatnonzero(is_test)), how


def evaluate_log(
    model: Predictor,
    source: Source,
    *,
    users: Source | None = None,
    ads: Source | None = None,
    **reading: Any,
) -> Report:
    """`fit`'s report, for a fitted model on other labelled rows. `label`, `rows` and `seed` are `fit`'s."""
    log, schema = without_copies(read_labelled(model, source, users=users, ads=ads, **reading)), model.schema
    with naming(source_name(source)):
        X = model.features(log.frame)
    notes = [f"Evaluated: {log.size}.", *(note[0].upper() + note[1:] for note in log.notes)]
    if model.baseline is None:
        notes.append("This model was saved without baselines, so the constant is these rows' own click rate.")
    elif model.baseline.ends and log.times is not None:
        early = np.sum(log.counts[log.times <= np.datetime64(model.baseline.ends)])
        if early:
            notes.append(
                f"{early:,.0f} are no later than the training log: any that were in it flatter the model."
            )
    is_new_user = None
    if log.schema.user and schema.user in model.past:
        ids = identities(log.frame, log.schema, log.schema.user)
        is_new_user = spread(model.past[log.schema.user].find(ids.cat.categories), ids, -1) < 0
    elif schema.user:
        notes.append("The model keeps no user ids, so new users cannot be told from known ones.")
    return report_on(model, "Model", log, X, "\n".join(notes), {}, is_new_user)


def report_on(
    model: Predictor,
    title: str,
    test: Log,
    X: pd.DataFrame,
    held_out: str,
    rivals: dict[str, np.ndarray],
    is_new_user: np.ndarray | None,
) -> Report:
    """`X` has the fields of `test`, and `rivals` other models' predictions for it."""
    baseline = model.baseline or Baseline(rate=np.average(test.y, weights=test.counts))
    p = model.estimator.predict_proba(X)[:, 1]
    predictions = {title: p, **_members(model.estimator, X), **rivals}
    is_new = {"users": is_new_user}
    if baseline.ad_rates and test.schema.ad:
        by_ad = baseline.by_ad(identities(test.frame, test.schema, test.schema.ad))
        predictions[PER_AD], is_new["ads"] = np.nan_to_num(by_ad, nan=baseline.rate), np.isnan(by_ad)
    predictions[CONSTANT] = np.full(len(test), baseline.rate)
    # Repeated rows are no independent evidence, and a row of counts is two rows here.
    units = test.groups if test.groups is not None or test.weight is None else equal_rows(test)
    comparison = Comparison(test.y, predictions, units, weight=test.weight, base_rate=baseline.rate)

    masks = {"all": np.ones(len(test), bool)}
    for kind, mask in is_new.items():
        masks |= {} if mask is None else {f"new {kind}": mask, f"known {kind}": ~mask}
    groups = [_group(name, comparison.among(mask), title) for name, mask in masks.items() if mask.any()]
    rival = next(name for name in (LOGISTIC, PER_AD, CONSTANT) if name in predictions and name != title)
    notes = ["Simulated data.", held_out] if model.simulated else [held_out]
    curve = reliability(test.y, p, bins=5, weight=test.weight)
    report = Report(
        "\n".join([*notes, *_remarks(comparison, title, is_new_user, model.schema.user in model.columns)]),
        _leaderboard(comparison, rival, test.groups),
        pd.DataFrame(groups),
        curve.rename(columns={"low": "observed low", "high": "observed high"}).drop(columns="clicks"),
        _importance(model, X),
        TERMS.format(unit="group" if test.schema.group else "user", rival=f"the row '{rival}'"),
    )
    return replace(report, warnings=_warnings(comparison, title))


def _members(estimator: Estimator, X: pd.DataFrame) -> dict[str, np.ndarray]:
    """An ensemble's members; those that differ only in their fold's number are averaged."""
    members = estimator.member_probabilities(X) if hasattr(estimator, "member_probabilities") else {}
    kinds: dict[str, list[np.ndarray]] = {}
    for name, p in members.items():
        kinds.setdefault(re.sub(r" \d+$", "", name), []).append(p)
    return {f"member: {kind}": np.mean(folds, axis=0) for kind, folds in kinds.items()}


def _leaderboard(comparison: Comparison, rival: str, groups: np.ndarray | None) -> pd.DataFrame:
    rows = []
    for name in comparison.predictions:
        row = {"model": name, **comparison.auc(name).columns("AUC")}
        if groups is not None:
            row["within"] = grouped_auc(comparison.y, comparison[name][0], groups, comparison.weight)
        row |= comparison.gain(name, rival).columns("gain")
        row["log loss"] = comparison.log_loss(name).value
        row["relative log loss"] = comparison.log_loss(name).value / comparison.log_loss(CONSTANT).value
        rows.append(row)
    return pd.DataFrame(rows).sort_values("AUC", ascending=False, kind="stable", ignore_index=True)


def _group(name: str, comparison: Comparison, title: str) -> dict[str, object]:
    counts = comparison.counts
    ratio = (
        comparison.calibration(title) if comparison.has_enough_clicks else Interval(np.nan, np.nan, np.nan)
    )
    return {
        "group": name,
        "rows": int(counts.sum()),
        "click rate": np.average(comparison.y, weights=counts),
        "predicted": np.average(comparison[title][0], weights=counts),
        **ratio._replace(low=max(ratio.low, 0.0)).columns("ratio"),
        **comparison.auc(title).columns("AUC"),
    }


def _importance(model: Predictor, X: pd.DataFrame) -> pd.DataFrame:
    explained = X.sample(min(EXPLAINED_ROWS, len(X)), random_state=0)
    background = model.features(model.sample.head(BACKGROUND_ROWS))
    effects = shap_values(model.estimator, model.fields, explained, background).abs().mean()
    return effects.sort_values(ascending=False).rename_axis("column").reset_index(name="effect")


def _remarks(
    comparison: Comparison, title: str, is_new_user: np.ndarray | None, knows_users: bool
) -> list[str]:
    remarks = []
    if not comparison.has_enough_clicks:
        remarks.append(f"There is no AUC, as these rows have under {FEWEST_CLICKS} clicks, or non-clicks.")
    elif not comparison.has_enough_users:
        remarks.append("There are no intervals, as these rows come from too few users or groups to resample.")
    if is_new_user is not None and not is_new_user.any():
        remarks.append(
            "Every one of these users is also in training, so expect less than this for new users."
        )
    if LOGISTIC not in comparison.predictions or not comparison.gain(title, LOGISTIC).interval().high < 0:
        return remarks
    better = f"Logistic regression ranked these rows better than {title}"
    if is_new_user is None or is_new_user.all() or knows_users:
        return [*remarks, f"{better}: consider --model logistic."]
    return [
        *remarks,
        f"{better}, perhaps by knowing users from their attributes, which fails for new ones: compare"
        " `within`. If you will score the same users again, pass --features all.",
    ]


def _warnings(comparison: Comparison, title: str) -> list[str]:
    loss = comparison.log_loss(title).value
    for name, words in ((CONSTANT, "a constant"), (PER_AD, "the per-ad mean")):
        if name not in comparison.predictions:
            continue
        ratio = loss / comparison.log_loss(name).value
        if ratio > 1 + SAME_LOSS:
            return [
                f"the model is worse than {words} on these rows: its log loss is {ratio:.3f} times as large."
            ]
        if name == CONSTANT and ratio > 1 - SAME_LOSS and not comparison.auc(title).interval().low > 0.5:
            return ["the model is no better than a constant on these rows."]
        if comparison.gain(title, name).interval().high < 0:
            return [f"the model ranks these rows worse than {words} does."]
    return []
