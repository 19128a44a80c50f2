"""Guess the kind of a column from its name and values. Labels play no part."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ctr_helpers.data.parse import (
    CURRENCY,
    WITH_UNIT,
    common_unit,
    decimal_mark,
    stated,
    to_numbers,
    without_unit,
)
from ctr_helpers.data.schema import Column, find_column, name_in_words, plain
from ctr_helpers.data.times import DATE, DIGIT_TIMES

USUAL_NAMES = {
    "label": "click clicked is_click is_clicked clk label target y clicks clicked_on_ad ad_clicked",
    "time": "timestamp time datetime event_time impression_time ts date event_date day dt created_at",
    "user": "user_id uid user visitor_id customer_id member_id session_id cookie_id",
    "ad": "ad_id adv_id ad creative_id item_id banner_id",
    "impressions": "impressions impr imps impression_count n_impressions num_impressions",
    "row_id": "impression_id event_id row_id log_id id",
}
CODE_WORDS = {"id", "uid", "ip", "code", "cd", "zip", "postcode", "key", "hash", "sku", "type", "category"}
AMOUNT_WORDS = {"age", "price", "bid", "cost", "amount", "count", "num", "n", "duration", "income", "score"}
TIME_WORDS = {"time", "timestamp", "ts", "date", "datetime", "hour", "at", "dt"}
LIST_SEPARATORS = "^|;,"
LARGEST_AMOUNT = 1e11  # beyond it, whole numbers are hashes, which a spreadsheet writes like 8.5E+18
FEW_VALUES = 20  # up to this many whole numbers, a category for each beats a scale
VALUES_SAMPLED = 20_000


def words_of(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+", name_in_words(name)))


def usual_column(role: str, columns: Iterable[str]) -> str | None:
    columns = list(columns)
    return next(filter(None, (find_column(name, columns) for name in USUAL_NAMES[role].split())), None)


def split_list(values: pd.Index, separator: str) -> pd.Series:
    """Each value's items, indexed by the value's position.

    Separators inside round brackets do not count. "|" always does: it joins real lists, as in Parquet.
    """
    cells = pd.Series(values, dtype=object).str.strip("[]{}")
    items = cells.str.findall(rf"(?:\([^()]*\)|[^|{re.escape(separator)}])+").explode().dropna()
    items = items.astype("str").str.strip(" '\"")
    return items[items != ""]


def list_separator(values: pd.Index) -> str:
    return max(LIST_SEPARATORS, key=lambda separator: values.str.contains(separator, regex=False).sum())


def common_items(column: pd.Series, separator: str, most: int) -> tuple[str, ...]:
    """The items that divide the rows most evenly."""
    shares = column.value_counts(normalize=True).head(VALUES_SAMPLED)
    items = split_list(shares.index.astype("str"), separator).rename("item").reset_index().drop_duplicates()
    share = pd.Series(shares.to_numpy()[items["index"]]).groupby(items["item"].to_numpy()).sum()
    balance = np.minimum(share, 1 - share).round(9)
    return tuple(balance[balance >= 0.005].sort_values(ascending=False, kind="stable").index[:most])


def _is_list(values: pd.Index, separator: str) -> bool:
    """Lists vary in length or order and reuse their items; `Paris, France` and prose do not."""
    if values.str.contains(separator, regex=False).mean() < 0.2:
        return False
    items = split_list(values, separator)
    place = items.groupby(level=0).cumcount()
    moves = (place.groupby(items.to_numpy()).nunique() > 1).mean()
    return bool(moves > 0.1 and items.nunique() < 0.7 * len(items))


def _is_text(values: pd.Index) -> bool:
    """Sentences, or many different phrases of four words or more."""
    words = np.median(values.str.count(r"[^\s\d]{2,}(?:\s|$)"))
    return bool(words >= 8 or (words >= 4 and len(values) > FEW_VALUES))


def _is_rough(numbers: np.ndarray, counts: np.ndarray) -> bool:
    """Neighbouring amounts are about equally common; neighbouring codes are not."""
    counts = counts[np.argsort(numbers)]
    inner = counts[1:-1]
    peaks = inner > 2 * np.maximum(counts[:-2], counts[2:]) + 5
    return bool(inner[peaks].sum() > 0.15 * counts.sum())


def _has_units(values: pd.Index) -> bool:
    """One unit, or a mix that parsing then refuses: as categories, the amounts would be lost."""
    if unit := common_unit(values):
        return len(values) > FEW_VALUES or bool(without_unit(values, unit).str.contains(r"[.,]\d").any())
    has_unit = values.str.fullmatch(WITH_UNIT)
    are_amounts = has_unit & values.str.contains(rf"\d[.,]\d|%|{CURRENCY}")
    return bool(len(values) > FEW_VALUES and are_amounts.mean() > 0.2 and has_unit.mean() > 0.3)


def _number_kind(values: pd.Index, counts: np.ndarray, words: set[str], unique: bool) -> Column | None:
    if not words & CODE_WORDS and _has_units(values):
        return Column(kind="numeric")
    mark = decimal_mark(values)
    own, other = (to_numbers(values, either) for either in (",." if mark == "," else ".,"))
    # Either mark counts here, so that parsing refuses a mix and does not take it for categories.
    numbers = np.where(np.isnan(own), other, own)
    parsed = ~np.isnan(numbers)
    if parsed.mean() < 0.9 or values.str.match(r"0\d").any():
        return None
    fractions = (numbers[parsed] % 1 != 0).any()
    if not fractions and words & CODE_WORDS:
        return None
    if not fractions and not words & AMOUNT_WORDS:
        dense, rising = np.ptp(numbers[parsed]) < 2 * len(values), (np.diff(numbers) > 0).all()
        serial = dense or rising or np.nanmin(np.abs(numbers)) > 1e8
        are_hashes = np.nanmedian(np.abs(numbers)) > LARGEST_AMOUNT
        if not parsed.all() or are_hashes or _is_rough(numbers, counts) or unique and serial:
            return None
    return Column(kind="numeric", format=mark) if fractions or len(values) > FEW_VALUES else None


def infer_column(column: pd.Series) -> Column:
    name = str(column.name)
    if name.startswith("Unnamed: "):
        return Column(kind="id", why="has no name")
    counts = column.value_counts(sort=False)
    if len(counts) + column.hasnans < 2:
        return Column(kind="ignore", why="the same in every row")
    # A column with a row id's name is one even in a log that was exported twice over; "id" may be anything.
    named = plain(name) != "id" and usual_column("row_id", [name])
    unique = len(counts) >= max((0.4 if named else 0.98) * len(column), FEW_VALUES)
    counts = counts.set_axis(counts.index.astype("str")).head(VALUES_SAMPLED)
    values = stated(counts.index)
    if values.empty:
        return Column(kind="categorical")
    words = words_of(name)
    digits = (pattern for pattern in list(DIGIT_TIMES)[:-1] if words & TIME_WORDS)
    if not words & CODE_WORDS and (
        values.str.match(DATE).mean() > 0.9 or any(values.str.fullmatch(pattern).all() for pattern in digits)
    ):
        return Column(kind="time")
    if number := _number_kind(values, counts[values].to_numpy(), words, unique):
        return number
    if _is_list(values, separator := list_separator(values)):
        return Column(kind="list", format=separator)
    if _is_text(values):
        return Column(kind="text")
    return Column(kind="id", why="differs in every row") if unique else Column(kind="categorical")
