"""Settle a log's schema: the user's word first, then a known data set's description, then inference."""

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np
import pandas as pd

from ctr_helpers.data.counts import is_result
from ctr_helpers.data.infer import (
    common_items,
    infer_column,
    list_separator,
    usual_column,
    words_of,
)
from ctr_helpers.data.parse import (
    common_unit,
    decimal_mark,
    parse_numbers,
    refuse_first,
    stated,
    without_unit,
)
from ctr_helpers.data.personal import looks_personal, singles_out
from ctr_helpers.data.schema import DECLARED, Column, Kind, Schema, require_column
from ctr_helpers.data.time_columns import find_clock, find_time
from ctr_helpers.data.times import DAY_NUMBER, require_times, time_format, time_kinds, with_clock
from ctr_helpers.data.values import lower_case
from ctr_helpers.errors import InputError

LIST_FIELDS = 64  # yes/no fields for list items, shared among a log's list columns
ID_WORDS = {"id", "uid", "uuid", "guid", "key", "hash", "token"}  # whose letter case may tell values apart
ROWS_A_CODE = 4
SKEWED = 3.0  # above this skewness, min-max scaling would squeeze most values together


def _declared(column: pd.Series, declaration: str) -> Column:
    """From `KIND` or `KIND:FORMAT`."""
    kind, _, spelling = declaration.partition(":")
    kind = kind.strip().lower()
    if kind not in get_args(Kind):
        raise InputError(f"{kind!r} is not a kind of column. Choose from: {', '.join(get_args(Kind))}.")
    if kind == "list":
        spelling = spelling or list_separator(column.cat.categories)
    if kind == "numeric" and spelling not in ("", ".", ","):
        raise InputError(f"a decimal mark is '.' or ',', not {spelling!r}.")
    return Column.model_validate({"kind": kind, "format": spelling, "why": DECLARED})


def _identifiers(frame: pd.DataFrame, columns: Mapping[str, Column], user: str | None) -> list[str]:
    """The columns that single out a person, by their name, their values or their match with `user`."""
    found = []
    for name, column in columns.items():
        if column.kind not in ("categorical", "numeric", "text", "list"):
            continue
        is_inferred_code = column.kind == "categorical" and column.why != DECLARED
        if (
            looks_personal(frame[name], by_values=column.kind in ("categorical", "list"))
            or user
            and is_inferred_code
            and singles_out(frame[name], frame[user])
        ):
            found.append(name)
    return found


def _numeric(values: pd.Series, column: Column) -> dict[str, object]:
    unit = common_unit(stated(values.cat.categories))
    mark = column.format or decimal_mark(without_unit(values.cat.categories, unit))
    numbers = pd.Series(parse_numbers(values, mark, unit)).dropna()
    skewed = column.skewed or abs(numbers.skew()) > SKEWED
    changes: dict[str, object] = {"format": mark, "unit": unit, "skewed": bool(skewed)}
    repeats = len(values.cat.categories) <= len(numbers) / ROWS_A_CODE
    if not column.why and not column.skewed and repeats and (numbers % 1 == 0).all():
        changes |= {"coded": True, "why": "whole numbers, read as codes too"}
    return changes


def _mark_copies(frame: pd.DataFrame, columns: dict[str, Column], keep: set[str]) -> None:
    originals: dict[int, str] = {}
    for name in sorted(columns, key=lambda name: name not in keep):
        if columns[name].kind not in ("id", "ignore"):
            digest = hash(pd.util.hash_pandas_object(frame[name], index=False).to_numpy().tobytes())
            if originals.setdefault(digest, name) != name and name not in keep:
                columns[name] = Column(kind="ignore", why=f"a copy of {originals[digest]}")


def describe_log(
    frame: pd.DataFrame,
    known: Schema | None,
    roles: Mapping[str, str | None],
    types: Mapping[str, str],
    frozen: Sequence[str] | None,
    joined: Mapping[str, str],
) -> Schema:
    """`roles` names the label, and maybe the time, user and others; `joined` gives added columns' tables.

    A time of day that has its own column is joined to `frame`'s dates.
    """
    own = [name for name in frame if name not in joined]
    label, time, user, ad = (roles[role] for role in ("label", "time", "user", "ad"))
    given = {name: column for name, column in known.columns.items() if name in frame} if known else {}
    impressions, group = roles.get("impressions"), roles.get("group")
    given |= {name: Column(kind="categorical") for name in (user, ad, group) if name and name not in given}
    if impressions:
        results = [name for name in own if is_result(name) and name not in roles.values()]
        given |= dict.fromkeys([*results, impressions], Column(kind="ignore", why="known only afterwards"))
    given |= {time: Column(kind="time")} if time else {}
    for name, declaration in types.items():
        name = require_column(name, frame)
        given[name] = _declared(frame[name], declaration)
    columns = {name: given.get(name) or infer_column(frame[name]) for name in frame if name != label}
    time = time or find_time(frame, columns, own)
    if time and given.get(time, Column(kind="time")).kind != "time":
        time = None
    clock = None
    if time:
        spelling = columns[time].format or time_format(frame[time])
        columns[time] = columns[time].model_copy(update={"kind": "time", "format": spelling})
        if time_kinds(frame[time], spelling) == ("date",):
            clock = find_clock(frame, time, [name for name in own if name in columns and name not in given])
    if time and clock:
        refuse_first(frame[clock], frame[clock].isna().to_numpy(), "but every row needs a time of day.")
        frame[time], columns[clock] = with_clock(frame[time], frame[clock], spelling), Column(kind="ignore")
    if set(columns) - set(given):
        _mark_copies(frame, columns, {*given, time or ""})

    identifiers = [*(known.identifiers if known else ()), *filter(None, [user])]
    exempt = {user, ad, group, *(known.columns if known else ())}
    inferred = {name: column for name, column in columns.items() if name not in exempt}
    identifiers += _identifiers(frame, inferred, user)
    lists = [name for name, column in columns.items() if column.kind == "list"]
    for name, column in columns.items():
        changes: dict[str, object] = {"table": joined.get(name, "")}
        if name in inferred and name not in identifiers and not words_of(name) & ID_WORDS:
            changes["caseless"] = column.kind in ("categorical", "list")
        if column.kind == "time":
            spelling = column.format or time_format(frame[name])
            changes |= {"format": spelling, "times": time_kinds(frame[name], spelling)}
        elif column.kind == "numeric":
            changes |= _numeric(frame[name], column)
        elif name in lists and not (known and column is known.columns.get(name)):
            values = lower_case(frame[name]) if changes.get("caseless") else frame[name]
            items = common_items(values, column.format, max(LIST_FIELDS // len(lists), 8))
            changes |= {"items": items, "as_set": True}
        columns[name] = column.model_copy(update=changes)

    hourly = False
    if time:
        times = require_times(frame[time], columns[time].format)
        has_hours = columns[time].format != DAY_NUMBER and columns[time].times != ("date",)
        hourly = has_hours and np.ptp(times) < np.timedelta64(2, "D")
    fallback = known.user_fallback if known and user == known.user else ()
    ids = [name for name in own if name in columns and columns[name].kind == "id"]
    return Schema(
        columns=columns,
        label=str(label),
        time=time,
        clock=clock,
        period="hour" if hourly else "day",
        user=user,
        user_fallback=fallback if set(fallback) <= set(columns) else (),
        identifiers=tuple(name for name in dict.fromkeys(identifiers) if name in columns),
        ad=ad,
        impressions=impressions,
        group=group,
        row_id=next((name for name in ids if name in given), None) or usual_column("row_id", ids),
        frozen=tuple(require_column(name, columns) for name in frozen)
        if frozen
        else tuple(name for name in (known.frozen if known else ()) if name in columns),
    )
