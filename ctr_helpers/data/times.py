"""Turn text into times. A column has one spelling, and what could mean two moments is refused."""

import re

import numpy as np
import pandas as pd

from ctr_helpers.data.dates import (
    CLOCK,
    ISO,
    MONTH,
    OFFSET,
    ORDERS,
    UTC,
    find_order,
    read_dates,
    tidy,
    year_first,
)
from ctr_helpers.data.parse import once, refuse_first, refuse_values, spread, stated, to_numbers
from ctr_helpers.data.values import as_text, categorical
from ctr_helpers.errors import InputError

DAY_NUMBER = "day number"
UNIX = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
SECONDS = UNIX | {"spreadsheet": 86400, DAY_NUMBER: 86400}
# Times written with digits alone, by the pattern that all of a column's values fit.
_YYMMDD = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
DIGIT_TIMES = {
    rf"20{_YYMMDD}": "%Y%m%d",
    rf"{_YYMMDD}[0-2]\d": "%y%m%d%H",
    rf"20{_YYMMDD}[0-2]\d": "%Y%m%d%H",
    rf"20{_YYMMDD}[0-2]\d{{3}}": "%Y%m%d%H%M",
    rf"20{_YYMMDD}\d{{6}}": "%Y%m%d%H%M%S",
    rf"20{_YYMMDD}\d{{9}}(?:\d{{3}})?": "%Y%m%d%H%M%S%f",
    r"\d{9,10}(?:\.\d+)?": "s",
    r"\d{12,13}": "ms",
    r"\d{15,16}": "us",
    r"\d{18,19}": "ns",
    r"[3-6]\d{4}(?:\.\d+)?": "spreadsheet",
    r"-?\d{1,6}(?:\.000)?": DAY_NUMBER,
}
DATE = (
    rf"\d{{4}}[-/]\d\d?[-/]\d\d?|\d{{4}}\.\d\d\.\d\d\b|20{_YYMMDD}[ T]\d"
    r"|\d\d?[/.-]\d\d?[/.-]\d{4}|\d\d?/\d\d?/\d\d\b|\d\d?[.-]\d\d?[.-]\d\d \d\d?:"
    rf"|(?:\w+,? )?(?:\d\d?[ /-]{MONTH},?[ /-]\d\d|{MONTH} +\d\d?,? (?:[\d:]{{8}} (?:\S+ )?)?\d{{4}})"
)
CLOCK_ALONE = rf"(?:0 days )?{CLOCK}(?: ?(?:{UTC}|{OFFSET}))?|([01]\d|2[0-3])\.?([0-5]\d)\.?([0-5]\d)"

# What a time tells, and what can stand in for it without moving the hour.
KINDS = {
    "number": ("a plain number", {"number"}),
    "date": ("a date alone", {"date", "local", "UTC"}),
    "local": ("a date and a time with no offset", {"local", "UTC"}),
    "UTC": ("a date and a time in UTC", {"local", "UTC", "offset"}),
    "offset": ("a date and a time with an offset from UTC", {"UTC", "offset"}),
}


def time_format(column: pd.Series, usual: str = "") -> str:
    """How a column spells its times. `usual` is how the training log did."""
    values = stated(column.cat.categories)
    if values.empty:
        return usual or DAY_NUMBER
    patterns = (pattern for pattern in DIGIT_TIMES if re.fullmatch(pattern, values[0]))
    digits = next((DIGIT_TIMES[pattern] for pattern in patterns if values.str.fullmatch(pattern).all()), "")
    if usual in SECONDS and digits not in ("", DAY_NUMBER):
        return digits if usual != DAY_NUMBER or digits != "spreadsheet" else usual
    if usual not in ("", ISO, *ORDERS) and not np.isnat(_to_times(values, usual)).all():
        return usual
    if digits or usual in ORDERS:
        return digits or usual
    return find_order(column, can_declare=not usual)


def _to_times(values: pd.Index, spelling: str) -> np.ndarray:
    if spelling in SECONDS:
        seconds = to_numbers(values) * SECONDS[spelling]
        seconds = seconds.round(3) - (25569 * 86400 - 0.5 if spelling == "spreadsheet" else 0)
        # Later than the year 2286 is a unit's slip, such as milliseconds among seconds.
        return np.floor(
            np.where(abs(seconds) < (1e11 if spelling == DAY_NUMBER else 1e10), seconds, np.nan)
        ).astype("datetime64[s]")
    if spelling in (ISO, *ORDERS):
        return read_dates(year_first(tidy(values), spelling))
    if re.fullmatch("(%[YymdHMS])+", spelling):  # or 20251115 would be 1 November, at five
        values = values.where(values.str.len() == len(spelling) + 2 * ("%Y" in spelling))
    try:
        return read_dates(values, spelling)
    except ValueError as error:
        raise InputError(f"{spelling!r} is not a format of times: {error}") from None


def _kinds(values: pd.Index, times: np.ndarray, spelling: str) -> np.ndarray:
    """A key of `KINDS` for each value."""
    if spelling in SECONDS:
        is_number = (spelling == DAY_NUMBER) | (times < np.datetime64("1973"))
        return np.where(is_number, "number", "UTC" if spelling in UNIX else "local")
    values = tidy(values)
    has_clock = values.str.contains(r"\d:\d|\d ?[AaPp][Mm]\b|(?:\d{8}|\d+\D\d+\D\d+)[ T-]\d")
    has_clock |= ~_are_midnight(times) | ("%H" in spelling)
    zones = [values.str.contains(rf"[:T][^-+]*{zone}(?: \d{{4}})?$") for zone in (UTC, OFFSET)]
    return np.select([~has_clock, *zones], ["date", "UTC", "offset"], "local")


def _are_midnight(times: np.ndarray) -> np.ndarray:
    return np.isnat(times) | (times == times.astype("datetime64[D]"))


@once
def _parsed(column: pd.Series, usual: str) -> tuple[np.ndarray, pd.Categorical]:
    """Each category's time and kind."""
    values, spelling = column.cat.categories, time_format(column, usual)
    times = _to_times(values, spelling)
    others = f"written {spelling}" if spelling in ORDERS else "like the others"
    refuse_values(column, np.isnat(times), f"which is not a date {others}. Write it like 2024-01-31 18:05.")
    return times, pd.Categorical(np.where(np.isnat(times), "", _kinds(values, times, spelling)))


def time_kinds(column: pd.Series, spelling: str) -> tuple[str, ...]:
    """What a training log's times tell. Later rows' must tell the same."""
    times, kinds = _parsed(column, spelling)
    if "number" not in kinds.categories and _are_midnight(times).all():
        return ("date",)
    if {"local", "offset"} <= set(kinds.categories):
        rarer = min(("local", "offset"), key=lambda kind: spread(kinds == kind, column, False).sum())
        refuse_values(column, kinds == rarer, "but only some times have an offset. Give all one, or none.")
    return tuple(kind for kind in KINDS if kind in kinds.categories)


def category_times(column: pd.Series, spelling: str, fitted: tuple[str, ...] = ()) -> np.ndarray:
    """Each category's time. Those with an offset become UTC; day number n is n days after 1970-01-01."""
    times, kinds = _parsed(column, spelling)
    if fitted:
        alike = [""] + [kind for own in fitted for kind in KINDS[own][1]]
        problem = f"but the model was fitted on times of another kind. Give {KINDS[fitted[-1]][0]}."
        refuse_values(column, ~kinds.isin(alike), problem)
    return times.astype("datetime64[D]").astype(times.dtype) if fitted == ("date",) else times


def require_times(column: pd.Series, spelling: str) -> np.ndarray:
    times = spread(category_times(column, spelling), column, "NaT")
    refuse_first(column, np.isnat(times), f"but every row needs a time. Fill it in, or --drop {column.name}.")
    return times


def spell_times(times: np.ndarray, spelling: str, fitted: tuple[str, ...]) -> pd.Series:
    """Text that `category_times` reads as `times`."""
    if fitted == ("number",):
        seconds = (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return pd.Series((seconds // SECONDS[spelling]).astype(np.int64)).astype("str")
    return pd.Series(times).dt.strftime("%Y-%m-%d %H:%M:%S" + ("Z" if "offset" in fitted else ""))


def with_clock(dates: pd.Series, clocks: pd.Series, spelling: str) -> pd.Series:
    """Times from two columns. Where the clock is empty, a date that has none of its own is no time."""
    clocks = clocks.where(~clocks.isin(clocks.cat.categories.difference(stated(clocks.cat.categories))))
    bad = ~clocks.cat.categories.str.fullmatch(CLOCK_ALONE)
    refuse_values(clocks, bad, "which is not a time of day. Write it like 18:05.")
    times, kinds = _parsed(dates, spelling)
    pairs = pd.DataFrame({"date": dates.array.codes, "clock": clocks.array.codes})
    codes, distinct = (
        pairs.groupby(["date", "clock"], sort=False).ngroup().to_numpy(),
        pairs.drop_duplicates(),
    )
    moments = pd.Series(np.append(times, np.datetime64("NaT"))[distinct["date"]])
    clock = pd.Series(clocks.cat.categories.array.take(distinct["clock"].to_numpy(), allow_fill=True))
    clock = clock.str.removeprefix("0 days ").str.replace(
        r"^(\d\d)\.?(\d\d)\.?(\d\d)$", r"\1:\2:\3", regex=True
    )
    own = moments.dt.strftime("%H:%M:%S").where(np.append(kinds != "date", False)[distinct["date"]])
    joined = as_text(moments.dt.strftime("%Y-%m-%d ") + clock.fillna(own)).array
    return pd.Series(categorical(joined.codes[codes], joined.categories), dates.index, name=dates.name)
