"""`fit_log`: check a log, report on held-out rows, then train on all rows."""

from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.data import Log, check_leaks, read_log
from ctr_helpers.data.features import choose_fields, derive, needed_columns
from ctr_helpers.data.tables import Source
from ctr_helpers.ensemble import make_model, model_title
from ctr_helpers.ensemble.whole import fit_on_all
from ctr_helpers.errors import InputError, nearest
from ctr_helpers.models.fibinet import check_field_count
from ctr_helpers.predictor.holdout import choose_split, evaluate
from ctr_helpers.predictor.model import Predictor
from ctr_helpers.training import Estimator

SAMPLE_ROWS = 1000


def _fit_with_bars(name: str, settings: dict[str, Any], *data: Any) -> Estimator:
    """`fit_on_all`, verbose where the model can be. The fitted model keeps no trace of that."""
    quiet = make_model(name, **settings).get_params(deep=False)
    switch = "settings" if name == "ensemble" else "verbose"  # an ensemble hands its settings to its members
    if switch not in quiet:
        return fit_on_all(name, settings, *data)
    estimator = fit_on_all(name, settings | {"verbose": True}, *data).set_params(**{switch: quiet[switch]})
    for member in estimator.members_.values() if name == "ensemble" else ():
        member.set_params(verbose=False)
    return estimator


def fit_log(
    source: Source | Log,
    *,
    features: str | Sequence[str] = "profile",
    model: str = "auto",
    settings: Mapping[str, Any] | None = None,
    allow: Sequence[str] = (),
    seed: int = 0,
    holdout: bool = True,
    say: Callable[[str], object] = lambda line: None,
    progress: bool = False,
    **reading: Any,
) -> Predictor:
    """Fit a click model to a log. Other keywords (`label`, `users`, `rows`, ...) go to `read_log`.

    `settings` are the model's own. `allow` confirms columns that predict the label almost perfectly.
    `holdout=False` skips the report, which halves the time. `say=print` shows each step's result,
    and `progress=True` shows bars during training.
    """
    make_model(model, **settings or {}).check_settings()  # before any reading
    for name in set(reading) - set(valid := signature(read_log).parameters):
        raise InputError(f"fit_log has no option {name!r}.{nearest(name, valid)}")
    if not isinstance(source, Log):
        log = read_log(source, seed=seed, **reading)
    elif any(value is not None for value in reading.values()):
        raise InputError(f"{', '.join(reading)} cannot apply to a Log that is already read.")
    else:
        log = source
    say(f"{log.name}: {len(log):,} rows, {log.y.mean():.2%} clicks. Change a kind with --type COL=KIND.")
    say(log.schema.describe().to_string(index=False) + "\n")
    fields = choose_fields(log.schema, features, calendar=False)  # the rows to be scored lie on later days
    if model.startswith(("fibinet", "ensemble")):  # before the members ahead of it train
        check_field_count(len(fields))
    split, by_time, held_out = choose_split(log, seed)
    check_leaks(log, features, allow)

    def train(name: str, X: pd.DataFrame, rows: np.ndarray) -> Estimator:
        say(f"Training {model_title(name)} on {len(rows):,} rows ...")
        own = {"random_state": seed, **((settings or {}) if name == model else {})}
        periods = np.asarray(log.periods)[rows] if by_time else None
        fit = _fit_with_bars if progress else fit_on_all
        return fit(name, own, X.iloc[rows], log.y[rows], periods)

    report = evaluate(log, fields, split, held_out, model, train) if holdout else None
    if report:
        say(f"\n{report}\n")
    past = log.past(fields)
    estimator = train(model, derive(log.frame, log.schema, fields, past), np.arange(len(log)))
    chosen = np.random.default_rng(seed).choice(len(log), min(SAMPLE_ROWS, len(log)), replace=False)
    sample = log.frame[needed_columns(log.schema, fields)].iloc[chosen].reset_index(drop=True)
    sample = sample.astype("str").astype("category")
    return Predictor(log.schema, fields, estimator, past, sample, log.simulated, report)
