"""From raw columns to the fields that models see. Training and scoring share this code."""

from collections.abc import Mapping, Sequence
from functools import cache, reduce
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from ctr_helpers.data import history
from ctr_helpers.data.infer import split_list
from ctr_helpers.data.parse import NO_VALUE, parse_numbers, spread
from ctr_helpers.data.personal import hashed
from ctr_helpers.data.schema import Column, Schema, require_column
from ctr_helpers.data.times import DAY_NUMBER, category_times
from ctr_helpers.data.values import as_text, categorical, lower_case, relabel, without_zeros
from ctr_helpers.errors import InputError

if TYPE_CHECKING:
    from ctr_helpers.data.text import TextModel

FEATURE_SETS = ("frozen", "profile", "history", "all", "bars")
RAW_SETS = ("all", "bars")  # every column as it is, user identifiers included
CALENDAR_PARTS = ("day", "hour_x_day")  # no later row shares their values
TEXT_PARTS, LIKE = ("score", "topic", "hash"), "like "
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


class Field(NamedTuple):
    source: str  # the raw column
    part: str = "value"  # what is taken from it


def _fields_of(name: str, schema: Schema, which: str) -> dict[str, Field]:
    column = schema.columns[name]
    if name == schema.time and column.format == DAY_NUMBER:
        return {name: Field(name, "day")}
    if name == schema.time:
        clock = ("hour_of_day", "day_of_week", "day", *["hour_x_day"] * (which == "all"))
        clock = ("hour_of_day", "day_of_week", "weekend") if which == "bars" else clock
        return {f"{name}:{part}" if part in schema.columns else part: Field(name, part) for part in clock}
    if column.kind == "list" and which not in RAW_SETS:
        ends = ("set",) if column.as_set else ("first", "last")
        parts = ("count", *ends, *(f"has {item}" for item in column.items))
        return {f"{name}:{part}": Field(name, part) for part in parts}
    if column.kind == "list" and column.as_set:
        return {name: Field(name, "set")}
    return {name: Field(name)}


def choose_fields(schema: Schema, which: str | Sequence[str], calendar: bool = True) -> dict[str, Field]:
    """The fields of a feature set, or of a list of raw columns."""
    usable = [name for name, column in schema.columns.items() if column.kind not in ("id", "ignore")]
    usable = [name for name in usable if name != schema.group or name in (schema.user, schema.time)]
    if not isinstance(which, str) or which not in FEATURE_SETS:
        names = which.split(",") if isinstance(which, str) else which
        sources = [require_column(name.strip(), [*schema.columns, schema.label]) for name in names]
        if schema.label in sources:
            raise InputError(f"the label {schema.label!r} cannot be a feature.")
        sources = [name for name in sources if not schema.columns[name].dropped]
        which = "listed"
    elif which == "frozen":
        sources = [name for name in schema.frozen if name in usable]
        if not schema.frozen:
            raise InputError(
                "this log has no frozen-start set. List the columns that are known of a new user's"
                " impression: with --features COL,COL, or under `frozen` in Python or a params file."
            )
    else:
        sources = [name for name in usable if which in RAW_SETS or name not in schema.identifiers]
    fields: dict[str, Field] = {}
    for source in sources:
        fields |= _fields_of(source, schema, which)
    if which == "history":
        if not schema.time or not (schema.user or schema.ad):
            raise InputError("history features need a time column (--time), and --user or --ad.")
        for role, ids in (("user", schema.user), ("ad", schema.ad)):
            if ids:
                fields |= {f"{role}:{part}": Field(ids, part) for part in history.PARTS}
    # Paper A takes the hour and weekday of a timestamp, and the day only where a log has nothing finer.
    fields = {
        name: field
        for name, field in fields.items()
        if field.part not in CALENDAR_PARTS or calendar and (which != "frozen" or name == field.source)
    }
    if not fields:
        raise InputError("no column is left to learn from.")
    return fields


def needed_columns(schema: Schema, fields: Mapping[str, Field]) -> list[str]:
    """The raw columns that `derive` reads."""
    needed: set[str | None] = {field.source for field in fields.values()}
    for source, part in fields.values():
        if part in history.ALL_PARTS or schema.columns[source].kind == "time":
            needed.add(schema.time)
        if part in history.ALL_PARTS and source == schema.user:
            needed.update(schema.user_fallback)
        if part.startswith(LIKE):
            needed.add(part.removeprefix(LIKE))
    if schema.time in needed:
        needed.add(schema.clock)
    return [name for name in schema.columns if name in needed]


def known_values(frame: pd.DataFrame, schema: Schema, name: str) -> pd.Series:
    """A column without its markers for "unknown", and in one letter case unless it holds ids."""
    column = frame[name]
    if schema.columns[name].kind != "numeric" and column.cat.categories.str.endswith(".000").any():
        column = relabel(without_zeros(column.cat.categories), column)
    marked = column.cat.categories.isin(schema.columns[name].missing)
    if name in (schema.user, schema.ad, *schema.identifiers):  # NULL is nobody, not one very busy person
        marked |= column.cat.categories.str.lower().isin(NO_VALUE)
    if marked.any():
        column = relabel(column.cat.categories.where(~marked), column)
    return lower_case(column) if schema.columns[name].caseless else column


def amounts(frame: pd.DataFrame, schema: Schema, name: str) -> np.ndarray:
    if frame[name].dtype == float:
        return frame[name].to_numpy()
    column = schema.columns[name]
    return parse_numbers(known_values(frame, schema, name), column.format, column.unit)


def identities(frame: pd.DataFrame, schema: Schema, name: str) -> pd.Series:
    """Who or what each row is about, for the user or the ad column."""
    ids = known_values(frame, schema, name)
    absent = ids.isna().to_numpy()
    if name != schema.user or not schema.user_fallback or not absent.any():
        return ids
    parts = pd.DataFrame(
        {part: known_values(frame, schema, part) for part in schema.user_fallback}, copy=False
    )
    groups = parts[absent].groupby(list(parts), sort=False)
    codes, distinct = groups.ngroup().fillna(-1).to_numpy(np.int64), groups.head(1).dropna()
    names = pd.Index(reduce(pd.Series.add, ("+" + distinct[part].astype("str") for part in distinct)))
    merged = ids.array.codes.astype(np.int64)
    merged[absent] = np.where(codes < 0, -1, codes + len(ids.cat.categories))
    return pd.Series(categorical(merged, ids.cat.categories.append(names)), index=frame.index)


def _category_times(column: pd.Series, schema: Schema) -> np.ndarray:
    described = schema.columns[str(column.name)]
    fitted = described.times
    if column.name != schema.time and fitted and "number" not in fitted:  # an age in days needs no hour
        fitted = ("date", "UTC")
    return category_times(column, described.format, fitted)


def row_times(frame: pd.DataFrame, schema: Schema, name: str) -> np.ndarray:
    column = known_values(frame, schema, name)
    return spread(_category_times(column, schema), column, "NaT")


def to_periods(times: np.ndarray, schema: Schema) -> np.ndarray:
    """Days or hours since 1970. A row without a time comes after all others."""
    periods = times.astype("datetime64[D]" if schema.period == "day" else "datetime64[h]").astype(np.int64)
    return np.where(np.isnat(times), np.iinfo(np.int64).max, periods)


def _clock(column: pd.Series, times: np.ndarray, part: str, day_numbers: bool) -> pd.Series:
    """`times` has one for each category of `column`."""
    codes, hours = pd.factorize(times.astype("datetime64[h]").astype("datetime64[s]"))
    moments = pd.DatetimeIndex(hours)
    if part == "day_of_week":
        labels = [WEEKDAYS[day] for day in moments.day_of_week]
    elif part == "weekend":
        labels = ["yes" if day >= 5 else "no" for day in moments.day_of_week]
    elif day_numbers:
        labels = hours.astype("datetime64[D]").astype(np.int64)
    else:
        labels = moments.strftime({"hour_of_day": "%H", "day": "%Y-%m-%d", "hour_x_day": "%Y-%m-%d %H"}[part])
    by_category = pd.Categorical(pd.Index(labels).astype("str")).take(codes, allow_fill=True)
    return pd.Series(categorical(spread(by_category.codes, column, -1), by_category.categories), column.index)


def _items(cells: pd.Index, column: Column) -> pd.Series:
    """Indexed by their cell's position. A cell that is no list is its own only item."""
    if column.kind != "list":
        return pd.Series(cells)
    items = split_list(cells, column.format)
    if column.as_set:
        return items[~items.reset_index().duplicated().to_numpy()]
    return items


def _list_part(column: pd.Series, items: pd.Series, part: str) -> np.ndarray | pd.Series:
    positions = pd.RangeIndex(len(column.cat.categories))
    if part == "count":
        return spread(np.bincount(items.index, minlength=len(positions)).astype(float), column, 0)
    if part == "set":
        members: list[set[str]] = [set() for _ in positions]
        for position, item in zip(items.index.tolist(), items.tolist(), strict=True):
            members[position].add(item)
        return relabel(["|".join(sorted(own)) or None for own in members], column)
    if part in ("first", "last"):
        return relabel(items[~items.index.duplicated(keep=part)].reindex(positions), column)
    has = spread(positions.isin(items.index[items == part.removeprefix("has ")]), column, False)
    return pd.Categorical.from_codes(has.astype(np.int8), ["no", "yes"])


def _text_part(column: pd.Series, model: "TextModel", part: str) -> np.ndarray | pd.Series:
    texts = column.cat.categories.tolist()
    if part == "score":
        return spread(model.score(texts), column, np.nan)
    return relabel(model.topic(texts) if part == "topic" else hashed(texts), column)


def _likeness(column: pd.Series, model: "TextModel", other: pd.Series, items: pd.Series) -> np.ndarray:
    """Of each row's text to the nearest of its `other` cell's `items`."""
    rows = pd.DataFrame({"text": column.array.codes, "other": other.array.codes}, dtype=np.int64)
    item, phrases = pd.factorize(items)
    offered = pd.DataFrame({"other": items.index.to_numpy(np.int64), "item": item})
    pairs = rows[rows["text"] >= 0].drop_duplicates().merge(offered)
    texts = column.cat.categories.tolist()
    pairs["cosine"] = model.likeness(
        texts, phrases.tolist(), pairs["text"].to_numpy(), pairs["item"].to_numpy()
    )
    nearest = pairs.groupby(["text", "other"], as_index=False)["cosine"].max()
    return rows.merge(nearest, how="left")["cosine"].to_numpy(float)


def derive(
    frame: pd.DataFrame,
    schema: Schema,
    fields: Mapping[str, Field],
    past: Mapping[str, history.History],
    texts: Mapping[str, "TextModel"] = MappingProxyType({}),
) -> pd.DataFrame:
    """`frame` holds categorical text. `past` and `texts` have what was learnt of id and text columns."""
    values = cache(lambda name: known_values(frame, schema, name))
    moments = cache(lambda name: _category_times(values(name), schema))
    times = cache(lambda name: spread(moments(name), values(name), "NaT"))
    items = cache(lambda name: _items(values(name).cat.categories, schema.columns[name]))
    earlier = cache(
        lambda name: past[name].features(
            identities(frame, schema, name), to_periods(times(schema.time), schema)
        )
    )

    def compute(source: str, part: str) -> object:
        column = schema.columns[source]
        if part in history.ALL_PARTS:
            return earlier(source)[part]
        if source == schema.time:
            return _clock(values(source), moments(source), part, column.format == DAY_NUMBER)
        if part.startswith(LIKE):
            other = part.removeprefix(LIKE)
            return _likeness(values(source), texts[source], values(other), items(other))
        if part in TEXT_PARTS:
            return _text_part(values(source), texts[source], part)
        if column.kind == "list" and part != "value":
            return _list_part(values(source), items(source), part)
        if column.kind == "time":  # such as a sign-up date: its age at the impression does not drift
            now = times(schema.time) if schema.time else np.datetime64(0, "s")
            return (now - times(source)) / np.timedelta64(1, "D")
        if column.kind != "numeric":
            return values(source)
        numbers = amounts(frame, schema, source)
        if part == "empty":
            return pd.Categorical.from_codes(np.isfinite(numbers).astype(np.int8), ["yes", "no"])
        if part == "code":
            return as_text(pd.Series(numbers)).array
        return np.sign(numbers) * np.log1p(np.abs(numbers)) if column.skewed else numbers

    return pd.DataFrame({name: compute(*field) for name, field in fields.items()}, frame.index, copy=False)
