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
_CODES = "USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|RUB|KRW|TRY|ZAR"
CURRENCY = f"[A-Z]{{0,2}}[$€£¥₹₽₩₺]|kr|zł|(?i:{_CODES})"
# Any word may follow an amount, but only a currency precedes one: "Banner 1024" is a name.
WITH_UNIT = rf"-?(?:{CURRENCY}) ?-?\d[\d.,' ]*[A-Z]{{0,3}}|[-+]?\d[\d.,' ]*[^\d\s.,'_:-]{{1,8}}"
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
    """What nearly all values are written with, such as "#%" or "EUR #", if anything."""
    written = values[:1000][values[:1000].str.fullmatch(WITH_UNIT)]
    units = written.str.replace(r"^[-+]|\s", "", regex=True).str.replace(
        r"-?\d[\d.,']*", "#", n=1, regex=True
    )
    counts = units.value_counts()
    return str(counts.index[0]) if len(counts) and counts.iloc[0] >= 0.9 * len(values[:1000]) else ""


def without_unit(values: pd.Index, unit: str) -> pd.Index:
    """Only money may lack its unit: 0.73 may or may not be 73%, and 802 is not 802K."""
    if not unit:
        return values
    before, after = map(re.escape, unit.split("#", 1))
    after = re.sub(r"(?<=[a-z]{3})s$", "s?", after)  # 1 day, 2 days
    bare = values.str.replace(rf"^(-?){before} ?(.*?) ?{after}$", r"\1\2", regex=True)
    return bare if re.search(CURRENCY, unit) else bare.where(bare != values, "")


@once
def _category_numbers(column: pd.Series, mark: str, unit: str) -> np.ndarray:
    values = without_unit(column.cat.categories, unit)
    if not (mark := decimal_mark(values, mark)) and values.str.fullmatch(r"[-+]?[1-9]\d{0,2}").any():
        choice = f"Fit with --type {column.name}=numeric:. or =numeric:, to name the decimal mark."
        refuse_values(
            column, values.str.fullmatch(EITHER_MARK), f"which may be a fraction or thousands. {choice}"
        )
    numbers = to_numbers(values, mark)
    example = (unit or "#").replace("#", "1234.5", 1)
    fix = f"Write every number like {example}, or fit with --type {column.name}=categorical."
    refuse_values(column, np.isnan(numbers), f"which is not clearly a number. {fix}")
    return numbers


def parse_numbers(column: pd.Series, mark: str = "", unit: str = "") -> np.ndarray:
    return spread(_category_numbers(column, mark, unit), column, np.nan)
