"""The steps of notebook 01: what the logs hold, and how they are split and encoded."""

from contextlib import suppress

import numpy as np
import pandas as pd

from ctr_helpers.data import Encoder, Log, Split, cold_start_groups, time_split
from ctr_helpers.data.features import choose_fields, known_values
from ctr_helpers.errors import InputError
from ctr_helpers.evaluation import auc, proportion
from ctr_helpers.study.run import Study
from ctr_helpers.study.splitting import split_at_random

MIN_COUNT = 2  # the estimators' default


def _rate(y: np.ndarray) -> dict[str, float]:
    return {"rows": len(y), "clicks": int(y.sum())} | proportion(int(y.sum()), len(y)).columns("click rate")


def _splits(study: Study, log: Log) -> dict[str, Split]:
    splits = {"random": split_at_random(study, log)}
    with suppress(InputError):  # `notes` gives the reason
        splits["time"] = time_split(log)
    return splits


def overview(study: Study) -> pd.DataFrame:
    rows = []
    for name, log in study.logs.items():
        codes = {"users": log.users, "ads": log.ads, "periods": log.periods}
        row: dict[str, object] = {"log": name, **_rate(log.y)}
        row |= {what: len(pd.unique(values)) for what, values in codes.items() if values is not None}
        values = log.frame[[column for column in log.frame if column != log.schema.row_id]]
        row["equal rows kept"] = int(pd.util.hash_pandas_object(values, index=False).duplicated().sum())
        if log.true_probability is not None:
            row["best possible AUC"] = auc(log.y, log.true_probability)
        rows.append(row)
    return pd.DataFrame(rows)


def notes(study: Study) -> str:
    """What reading did to each log, and why one cannot be split by time."""
    lines = []
    for name, log in study.logs.items():
        lines += [f"{name}: {note}" for note in log.notes or ["no row was dropped."]]
        try:
            time_split(log)
        except InputError as error:
            lines.append(str(error))
    return "\n".join(lines)


def columns(study: Study) -> pd.DataFrame:
    tables = []
    for name, log in study.logs.items():
        table = log.schema.describe().iloc[1:]
        values = [known_values(log.frame, log.schema, column) for column in table["column"]]
        used = {field.source for field in choose_fields(log.schema, study.params.features).values()}
        table["distinct values"] = [column.nunique() for column in values]
        table["missing"] = [column.isna().mean() for column in values]
        table["used"] = table["column"].isin(used)
        table.insert(0, "log", name)
        tables.append(table)
    return pd.concat(tables)


def click_rates(study: Study) -> pd.DataFrame:
    """The click rate in each period, counted from 1, of each log that has a time."""
    rows = [
        {"log": name, "unit": log.schema.period, "period": period + 1, **_rate(log.y[at])}
        for name, log in study.logs.items()
        if log.periods is not None
        for period, at in pd.Series(log.y).groupby(log.periods).indices.items()
    ]
    return pd.DataFrame(rows)


def splits(study: Study) -> pd.DataFrame:
    rows = []
    for name, log in study.logs.items():
        for kind, split in _splits(study, log).items():
            parts = dict(zip(("training", "validation", "test"), split, strict=True))
            groups = cold_start_groups(log, split) if kind == "time" else {}
            parts |= {f"test, {group}": split.test[mask] for group, mask in groups.items() if group != "all"}
            rows += [
                {"log": name, "split": kind, "part": part, **_rate(log.y[at])} for part, at in parts.items()
            ]
    return pd.DataFrame(rows)


def vocabularies(study: Study) -> pd.DataFrame:
    """For each field, the values that training teaches and the share of test rows with any other."""
    rows: dict[tuple[str, str], dict[str, object]] = {}
    for name, log in study.logs.items():
        for kind, split in _splits(study, log).items():
            X = log.features(study.params.features, calendar=kind == "random", history_from=split.seen)
            for field in X.select_dtypes("category"):
                encoder = Encoder.fit(X[[field]], min_count=MIN_COUNT, rows=split.train)
                codes = np.asarray(encoder.transform(X[[field]], split.test).codes)
                row = rows.setdefault(
                    (name, field), {"log": name, "field": field, "values": encoder.sizes[0] - 1}
                )
                row[f"unknown, {kind} split"] = (codes == 0).mean()
    return pd.DataFrame(rows.values())
