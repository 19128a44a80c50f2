"""`fit_log`: check a log, report on held-out rows, then train on all rows."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone

from ctr_helpers.data import InputWarning, Log, Split, check_leaks, read_log
from ctr_helpers.data.features import Field, derive, identities, known_values, needed_columns
from ctr_helpers.data.personal import hashed, without_contacts
from ctr_helpers.data.repeats import without_copies
from ctr_helpers.data.tables import Source
from ctr_helpers.data.text import TextModel
from ctr_helpers.ensemble import SoftmaxEnsemble, make_model, parse_model
from ctr_helpers.ensemble.all_rows import fit_on_all
from ctr_helpers.errors import InputError, nearest
from ctr_helpers.models.fibinet import check_field_count
from ctr_helpers.predictor.baseline import Baseline
from ctr_helpers.predictor.fields import default_features, model_fields
from ctr_helpers.predictor.holdout import LOGISTIC, choose_split, report_on
from ctr_helpers.predictor.model import Predictor
from ctr_helpers.predictor.report import Report
from ctr_helpers.training import Estimator
from ctr_helpers.training.thinning import thin

SAMPLE_ROWS = 1000
FEWEST_TO_TUNE = 10  # rows of each class, for the report to have logistic regression


def fit_log(
    source: Source | Log,
    *,
    features: str | Sequence[str] | None = None,
    model: str = "auto",
    settings: Mapping[str, Any] | None = None,
    embedder: str = "minilm",
    allow: Sequence[str] = (),
    seed: int = 0,
    holdout: bool = True,
    say: Callable[[str], object] = lambda line: None,
    progress: bool = False,
    **reading: Any,
) -> Predictor:
    """Fit a click model to a log. Other keywords (`label`, `impressions`, `users`, ...) go to `read_log`.

    `features` is by default `history` where users come back, else `profile`. `settings` are the model's own.
    `embedder` reads text columns. `allow` confirms columns that predict the label almost perfectly.
    `holdout=False` skips the report, which halves the time. `say=print` shows each step's result,
    and `progress=True` shows bars during training.
    """
    estimator, name = make_model(model, **{"random_state": seed, **(settings or {})}), parse_model(model)
    estimator.check_settings()  # before any reading
    log = _read(source, seed, reading)
    say(f"{log.name}: {log.size}. Change a kind with --type COL=KIND.")
    say(log.schema.describe().to_string(index=False) + "\n")
    features = features or default_features(log)
    say(f"Features: {features if isinstance(features, str) else ', '.join(features)}.")
    fields = model_fields(log, features)
    if name.architecture == "fibinet" or name.name == "ensemble":  # before the members ahead of it train
        check_field_count(len(fields))
    groups = _groups(log, fields)
    split, by_time, held_out = choose_split(log, groups, seed)
    check_leaks(log, features, allow)

    trainer = _Trainer(log, fields, groups, by_time, embedder, say, progress)
    report = trainer.report(estimator, name.title, split, held_out) if holdout else None
    if report:
        say(f"\n{report}\n")
        for warning in report.warnings:
            warnings.warn(warning, InputWarning, stacklevel=2)
    predictor = trainer.fit(estimator, name.title, np.arange(len(log)))[0]
    predictor.past = {source: history.with_hashed_ids() for source, history in predictor.past.items()}
    predictor.sample, predictor.report = _without_people(predictor), report
    return predictor


def _read(source: Source | Log, seed: int, reading: dict[str, Any]) -> Log:
    for name in set(reading) - set(valid := signature(read_log).parameters):
        raise InputError(f"fit_log has no option {name!r}.{nearest(name, valid)}")
    if not isinstance(source, Log):
        log = read_log(source, seed=seed, **reading)
    elif any(value is not None for value in reading.values()):
        raise InputError(f"{', '.join(reading)} cannot apply to a Log that is already read.")
    else:
        log = source
    once = without_copies(log)
    for note in once.notes[len(log.notes) :]:
        warnings.warn(f"{log.name}: {note}", InputWarning, stacklevel=3)
    return once


def _groups(log: Log, fields: Mapping[str, Field]) -> np.ndarray | None:
    """A column that is a feature keeps its level, so it groups nothing."""
    column = log.schema.group or log.schema.user
    return None if column is None or Field(column) in fields.values() else log.groups


@dataclass(frozen=True)
class _Trainer:
    log: Log
    fields: dict[str, Field]
    groups: np.ndarray | None
    by_time: bool
    embedder: str
    say: Callable[[str], object]
    progress: bool

    def fit(self, estimator: Estimator, title: str, rows: np.ndarray) -> tuple[Predictor, pd.DataFrame]:
        """A model of `rows` alone, and the fields of all the log's rows as it sees them."""
        log, texts = self.log, {}
        for source in [source for source, part in self.fields.values() if part == "score"]:
            self.say(f"Reading {source!r} with {self.embedder} ...")
            column = known_values(log.frame, log.schema, source).iloc[rows]
            groups = None if self.groups is None else self.groups[rows]
            texts[source] = TextModel.fit(column, log.y[rows], log.counts[rows], groups, self.embedder)
        past = log.past(self.fields, rows)
        X = derive(log.frame, log.schema, self.fields, past, texts)
        fitted = self._train(estimator, title, X, rows)
        sample = self._sample(rows, estimator._seed())
        baseline = Baseline.of(log, rows)
        return Predictor(
            log.schema, self.fields, fitted, past, sample, log.simulated, None, texts, baseline
        ), X

    def report(self, estimator: Estimator, title: str, split: Split, held_out: str) -> Report:
        log, seen, test = self.log, split.seen, split.test
        model, X = self.fit(estimator, title, seen)
        rivals = {}
        if title != LOGISTIC and np.bincount(log.y[seen], minlength=2).min() >= FEWEST_TO_TUNE:
            # On as many non-clicks as the hierarchical model keeps: all would take longer than all else.
            kept, share = thin(log.y[seen], log.counts[seen], np.random.default_rng(estimator._seed()))
            logistic = self._train(
                make_model("logistic", random_state=estimator._seed()), LOGISTIC, X, seen[kept]
            )
            rivals[LOGISTIC] = expit(logistic.decision_function(X.iloc[test]) + np.log(share))
        is_new_user = None if log.users is None else ~np.isin(log.users[test], log.users[seen])
        return report_on(model, title, log.take(test), X.iloc[test], held_out, rivals, is_new_user)

    def _train(self, estimator: Estimator, title: str, X: pd.DataFrame, rows: np.ndarray) -> Estimator:
        log = self.log
        self.say(f"Training {title} on {log.counts[rows].sum():,.0f} impressions ...")
        setting = {
            "weight": log.weight,
            "groups": self.groups,
            "periods": log.periods if self.by_time else None,
        }
        own = {name: values[rows] for name, values in setting.items() if values is not None}
        fit = _fit_with_bars if self.progress else fit_on_all
        return fit(estimator, X.iloc[rows], log.y[rows], **own)

    def _sample(self, rows: np.ndarray, seed: int) -> pd.DataFrame:
        log, random = self.log, np.random.default_rng(seed)
        if log.weight is None:
            chosen = random.choice(rows, min(SAMPLE_ROWS, len(rows)), replace=False)
        else:
            chosen = random.choice(rows, SAMPLE_ROWS, p=log.weight[rows] / log.weight[rows].sum())
        sample = log.frame[needed_columns(log.schema, self.fields)].iloc[chosen].reset_index(drop=True)
        return sample.astype("str").astype("category")


def _without_people(model: Predictor) -> pd.DataFrame:
    """The model's sample, with users as its history knows them, and no contact details in its texts."""
    sample, schema = model.sample.astype("str"), model.schema
    if schema.user and schema.user in model.history_columns:
        people = identities(model.sample, schema, schema.user)
        sample[schema.user] = people.cat.rename_categories(hashed(people.cat.categories)).astype("str")
    for name in set(model.history_columns) & set(schema.user_fallback):
        sample[name] = pd.Series(None, sample.index, "str")
    for name in model.text_columns:
        sample[name] = without_contacts(sample[name])
    return sample.astype("category")


def _fit_with_bars(estimator: Estimator, X: pd.DataFrame, y: np.ndarray, **setting: Any) -> Estimator:
    """`fit_on_all`, verbose where the model can be. The fitted model keeps no trace of that."""
    if isinstance(estimator, SoftmaxEnsemble):  # which hands its settings to its members
        loud = clone(estimator).set_params(settings={**(estimator.settings or {}), "verbose": True})
        fitted: Any = fit_on_all(loud, X, y, **setting).set_params(settings=estimator.settings)
        for member in fitted.members_.values():
            member.set_params(verbose=False)
        return fitted
    if "verbose" not in estimator.get_params(deep=False):
        return fit_on_all(estimator, X, y, **setting)
    return fit_on_all(clone(estimator).set_params(verbose=True), X, y, **setting).set_params(verbose=False)
