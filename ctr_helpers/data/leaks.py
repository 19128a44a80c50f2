"""Stop before training on a column that gives the label away, such as the time spent after the click."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ctr_helpers.data.features import CALENDAR_PARTS, choose_fields, derive
from ctr_helpers.data.history import PARTS
from ctr_helpers.data.log import Log
from ctr_helpers.data.schema import require_column
from ctr_helpers.errors import InputError

SUSPECT_AUC = 0.97
ROWS_OF_A_CLASS = 25_000  # AUC does not depend on the class balance, so each class is sampled alone
FOLDS, BINS = 5, 64


def _auc_alone(field: pd.Series, y: np.ndarray) -> float:
    """The AUC of each value's click rate, as counted on other rows."""
    if field.dtype == float:
        edges = np.unique(field.quantile(np.arange(1, BINS) / BINS).dropna())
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
    ranks = pd.Series((clicks + y.mean()) / (rows + 1)).rank()
    return float(0.5 + (ranks[y == 1].mean() - ranks[y == 0].mean()) / len(y))


def check_leaks(log: Log, features: str | Sequence[str] = "profile", allow: Sequence[str] = ()) -> None:
    """Raise an InputError that names each feature column, not in `allow`, that all but equals the label."""
    allowed = {require_column(name, log.frame) for name in ([allow] if isinstance(allow, str) else allow)}
    # "all" leaves lists whole, so their items come from the plain list of its columns.
    chosen = choose_fields(log.schema, features, calendar=False).values()
    sources = [field.source for field in chosen if field.part not in PARTS and field.source not in allowed]
    fields = choose_fields(log.schema, sources) if sources else {}
    fields = {name: field for name, field in fields.items() if field.part not in CALENDAR_PARTS}
    random = np.random.default_rng(0)
    classes = [random.permutation(np.flatnonzero(log.y == label))[:ROWS_OF_A_CLASS] for label in (0, 1)]
    if min(map(len, classes)) < FOLDS:
        return
    sample = log.take(np.concatenate(classes))
    found: dict[str, float] = {}
    for name, field in derive(sample.frame, log.schema, fields, {}).items():
        if (area := _auc_alone(field, sample.y)) >= SUSPECT_AUC:
            found[fields[name].source] = max(area, found.get(fields[name].source, 0))
    if found:
        columns = ", ".join(f"{name!r} (AUC {area:.3f})" for name, area in found.items())
        first = next(iter(found))
        raise InputError(
            f"{log.name}: {log.schema.label!r} is predicted almost perfectly by {columns}. If that is only"
            f" known after the click, pass --drop {first}; if it is known before, pass --allow {first}"
            " (in Python or a params file: `drop`, `allow`)."
        )
