"""Stop before training on a column that gives the label away, such as the time spent after the click."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ctr_helpers.data.counts import whole_numbers
from ctr_helpers.data.features import CALENDAR_PARTS, Field, choose_fields, derive
from ctr_helpers.data.history import PARTS
from ctr_helpers.data.infer import FEW_VALUES
from ctr_helpers.data.log import Log
from ctr_helpers.data.schema import require_column
from ctr_helpers.errors import InputError

SUSPECT_AUC, SUSPECT_CORRELATION = 0.97, 0.95
SURE, FEWEST_SURE, SUSPECT_ODDS = (
    0.9,
    20,
    100,
)  # a click rate, its clicks, and its odds against the other rows'
ROWS_OF_A_CLASS = 25_000  # AUC does not depend on the class balance, so each class is sampled alone
FOLDS, BINS, ROWS_A_BIN = 5, 64, 40


def _rates_alone(field: pd.Series, y: np.ndarray, others_weight: float) -> tuple[np.ndarray, np.ndarray]:
    """Each row's click rate from other rows of its value: in the sample, and as it would be in the log."""
    if field.dtype == float:
        bins = int(np.clip(field.count() // ROWS_A_BIN, 1, BINS))
        edges = np.unique(field.quantile(np.arange(1, bins) / bins).dropna())
        group = np.where(
            field.isna(), 0, 1 + np.searchsorted(edges, field) + np.searchsorted(edges, field, "right")
        )
    else:
        group = field.array.codes.astype(np.int64) + 2
        group[np.bincount(group)[group] < 3] = 0  # together, one-off values such as a click's own id tell
    fold, size = np.arange(len(y)) % FOLDS, (group.max() + 1) * FOLDS
    rows, clicks = (
        np.bincount(group * FOLDS + fold, weight, size).reshape(-1, FOLDS) for weight in (None, y)
    )
    rows, clicks = (counts.sum(axis=1)[group] - counts[group, fold] for counts in (rows, clicks))
    return (clicks + y.mean()) / (rows + 1), clicks / (clicks + (rows - clicks) * others_weight + 0.5)


def _is_a_trait(field: pd.Series, ids: np.ndarray | None) -> bool:
    """Whether each user, or ad, keeps one value over its rows. One who always clicks is then no leak."""
    if ids is None or len(np.unique(ids)) > len(ids) / 2:
        return False
    return bool(field.groupby(ids).nunique(dropna=False).max() == 1)


def _evidence(field: pd.Series, sample: Log, others_weight: float) -> str | None:
    """Why the field looks like a leak: it ranks nearly all rows, or some of its values mean a click."""
    y = sample.y
    in_sample, in_log = _rates_alone(field, y, others_weight)
    ranks = pd.Series(in_sample).rank()
    area = 0.5 + (ranks[y == 1].mean() - ranks[y == 0].mean()) / len(y)
    if area >= SUSPECT_AUC:
        return f"AUC {area:.3f}"
    (others, clicks), (sure_others, sure_clicks) = np.bincount(2 * (in_log >= SURE) + y, minlength=4).reshape(
        2, 2
    )
    odds_ratio = sure_clicks / (sure_others + 0.5) * others / (clicks + 0.5)
    if sure_clicks < FEWEST_SURE or odds_ratio < SUSPECT_ODDS:
        return None
    if _is_a_trait(field, sample.users) or _is_a_trait(field, sample.ads):
        return None
    return f"some of its values nearly always mean a click, and cover {sure_clicks / y.sum():.0%} of clicks"


def _in_impressions(log: Log, fields: dict[str, Field]) -> dict[str, str]:
    random = np.random.default_rng(0)
    classes = [np.flatnonzero(log.y == label) for label in (0, 1)]
    drawn = [random.permutation(rows)[:ROWS_OF_A_CLASS] for rows in classes]
    if min(map(len, drawn)) < FOLDS:
        return {}
    sample = log.take(np.concatenate(drawn))
    others_weight = len(classes[0]) / len(drawn[0]) * len(drawn[1]) / len(classes[1])
    found: dict[str, str] = {}
    for name, field in derive(sample.frame, log.schema, fields, {}).items():
        if why := _evidence(field, sample, others_weight):
            found.setdefault(fields[name].source, why)
    return found


def _in_counts(log: Log, fields: dict[str, Field]) -> dict[str, str]:
    """Numbers that follow each row's clicks or click rate, such as its cost."""
    clicks, impressions = (
        whole_numbers(log.frame[name]) for name in (log.schema.label, log.schema.impressions)
    )
    outcomes = {"clicks": pd.Series(clicks), "click rate": pd.Series(clicks / impressions)}
    found = {}
    for name, field in derive(log.frame, log.schema, fields, {}).select_dtypes("floating").items():
        for what, outcome in outcomes.items():
            if field.nunique() <= FEW_VALUES or outcome.nunique() < 2:
                continue
            if abs(likeness := field.corr(outcome, method="spearman")) >= SUSPECT_CORRELATION:
                found[fields[name].source] = f"rank correlation {likeness:.2f} with the {what}"
    return found


def check_leaks(log: Log, features: str | Sequence[str] = "profile", allow: Sequence[str] = ()) -> None:
    """Raise an InputError that names each feature column, not in `allow`, that all but equals the label."""
    allowed = {require_column(name, log.frame) for name in ([allow] if isinstance(allow, str) else allow)}
    # "all" leaves lists whole, so their items come from the plain list of its columns.
    chosen = choose_fields(log.schema, features, calendar=False).values()
    sources = [field.source for field in chosen if field.part not in PARTS and field.source not in allowed]
    fields = choose_fields(log.schema, sources) if sources else {}
    fields = {name: field for name, field in fields.items() if field.part not in CALENDAR_PARTS}
    found = _in_impressions(log, fields) if log.weight is None else _in_counts(log, fields)
    if found:
        columns = ", ".join(f"{name!r} ({why})" for name, why in found.items())
        first = next(iter(found))
        raise InputError(
            f"{log.name}: {log.schema.label!r} is given away by {columns}: a likely leak."
            f" If that is only known after the click, pass --drop {first}; if it is known before, pass"
            f" --allow {first} (in Python or a params file: `drop`, `allow`)."
        )
