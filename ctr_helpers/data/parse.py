"""Turn categorical text into labels and numbers. Each distinct value is parsed once."""

import re
import weakref
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from ctr_helpers.errors import InputError

LABELS = {"0": 0, "false": 0, "no": 0, "1": 1, "1.000": 1, "true": 1, "yes": 1}
NO_VALUE = ["na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "?", "\\n", "inf", "-inf", "infinity"]
COUNTS_HINT = " If it counts clicks, name the column of impressions with --impressions."
EITHER_MARK = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # a fraction, or thousands
_CURRENCY = "[$€£¥₹]|US\\$|R\\$|USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|INR|BRL|MXN|SEK|NOK|DKK|PLN|KRW"
# Letters that touch a whole number, as in 4G or 12ab, more often make a name than a unit.
WITH_UNIT = (
    rf"-?({_CURRENCY}) ?[-\d][\d.,' ]*|[-+]?[\d.,' ]*\d ?(%|{_CURRENCY})"
    r"|[-+]?[\d.,' ]*(?:\d |\d[.,]\d+)([A-Za-z]{1,8})"
)
Parser = TypeVar("Parser", bound=Callable[..., Any])


def once(parse: Parser) -> Parser:
    """Remember a column's result for as long as its categories exist, which its slices share."""
    results: dict[tuple[Any, ...], Any] = {}

    @wraps(parse)
    def remembering(column: pd.Series, *spelling: str) -> Any:
        key = (id(column.cat.categories), *spelling)
        if key not in results:
            results[key] = parse(column, *spelling)
            weakref.finalize(column.cat.categories, results.pop, key, None)
        return results[key]

    return cast(Parser, remembering)


def spread(values: np.ndarray, column: pd.Series, missing: object) -> np.ndarray:
    """From one result for each category of `column` to one for each row."""
    return np.append(values, np.array([missing], values.dtype))[column.array.codes]


def refuse_first(column: pd.Series, bad: np.ndarray, problem: str) -> None:
    if bad.any():
        at = int(bad.argmax())
        value = "an empty cell" if pd.isna(column.iloc[at]) else repr(column.iloc[at])
        raise InputError(f"column {column.name!r} holds {value} in row {column.index[at] + 1:,}, {problem}")


def stated(values: pd.Index) -> pd.Index:
    """The values that do not merely say "no value"."""
    return values[~values.str.lower().isin(NO_VALUE)]


def parse_labels(column: pd.Series) -> np.ndarray:
    known = np.array([LABELS.get(value.lower(), -1) for value in column.cat.categories], np.int8)
    labels = spread(known, column, -1)
    refuse_first(column, labels < 0, "but a label must be 0/1, true/false or yes/no." + COUNTS_HINT)
    return labels


def decimal_mark(values: pd.Index, usual: str = "") -> str:
    """The mark that most values show, if any does. Those that fit either count for the `usual` one."""
    votes = {"": 0}
    for mark, other in (".,", ",."):
        shows = rf"[-+]?(?:[\d\s]*\{mark}(?:\d{{1,2}}|\d{{4,}})|(?:0|\d{{4,}}|.*\d\{other}\d+)\{mark}\d+)"
        votes[mark] = values.str.fullmatch(shows).sum()
    if usual:
        votes[usual] += values.str.fullmatch(EITHER_MARK).sum() + 0.5
    return max(votes, key=votes.__getitem__)


def to_numbers(values: pd.Index, mark: str = "") -> np.ndarray:
    """NaN where a value is no number, or has the other decimal mark. With no mark known, so is `1,234`."""
    if mark:
        group = "[. \u00a0\u202f']" if mark == "," else "[, \u00a0\u202f']"
        grouped = values.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:{group}\d{{3}})+(?:\{mark}\d+)?")
        values = values.where(~grouped, values.str.replace(group, "", regex=True))
        values = values.where(~values.str.contains(group), "").str.replace(mark, ".")
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def refuse_values(column: pd.Series, bad: np.ndarray, problem: str) -> None:
    """`bad` marks categories. Those that say "no value" pass."""
    if bad.any():
        bad = bad & ~column.cat.categories.str.lower().isin(NO_VALUE)
        refuse_first(column, spread(bad, column, False), problem)


def common_unit(values: pd.Index) -> str:
    """The unit or currency that most values are written with, if any."""
    units = values[:1000].str.extract(f"^(?:{WITH_UNIT})$").stack().dropna()
    return str(units.mode()[0]) if 2 * len(units) > len(values[:1000]) else ""


def without_unit(values: pd.Index, unit: str) -> pd.Index:
    if not unit:
        return values
    bare = values.str.replace(rf"^(-?){re.escape(unit)} ?| ?{re.escape(unit)}$", r"\1", regex=True)
    return bare.where((bare != values) | (unit != "%"), "")  # 0.73 may or may not be 73%


@once
def _category_numbers(column: pd.Series, mark: str, unit: str) -> np.ndarray:
    values = without_unit(column.cat.categories, unit)
    if not (mark := decimal_mark(values, mark)) and values.str.fullmatch(r"[-+]?[1-9]\d{0,2}").any():
        choice = f"Fit with --type {column.name}=numeric:. or =numeric:, to name the decimal mark."
        refuse_values(
            column, values.str.fullmatch(EITHER_MARK), f"which may be a fraction or thousands. {choice}"
        )
    numbers = to_numbers(values, mark)
    fix = f"Write every number like 1234.5{unit and ' '}{unit}, or fit with --type {column.name}=categorical."
    refuse_values(column, np.isnan(numbers), f"which is not clearly a number. {fix}")
    return numbers


def parse_numbers(column: pd.Series, mark: str = "", unit: str = "") -> np.ndarray:
    return spread(_category_numbers(column, mark, unit), column, np.nan)
