"""Turn text into times. A column has one spelling, and what could mean two moments is refused."""

import re

import numpy as np
import pandas as pd

from ctr_helpers.data.parse import once, refuse_first, refuse_values, spread, stated, to_numbers
from ctr_helpers.data.values import as_text, categorical
from ctr_helpers.errors import InputError

DAY_NUMBER, ISO = "day number", "ISO8601"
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
# Three numbers that only their order can make a date, and where each order has the year, month and day.
NUMBERED = r"^(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)\b"
ORDERS = {"day first": r"\3-\2-\1", "month first": r"\3-\1-\2", "year first": r"\1-\2-\3"}
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
PLAIN_DATE = (
    rf"\d{{4}}[-/]\d\d?[-/]\d\d?|\d{{4}}\.\d\d\.\d\d\b|20{_YYMMDD}[ T]\d"
    rf"|(?:\w+,? )?(?:\d\d?[ -]{_MONTH}[ -]\d\d|{_MONTH} +\d\d?,? (?:[\d:]{{8}} (?:\w+ )?)?\d{{4}})"
)
DATE = rf"{PLAIN_DATE}|\d\d?[/.-]\d\d?[/.-]\d{{4}}|\d\d?/\d\d?/\d\d\b|\d\d?[.-]\d\d?[.-]\d\d \d\d?:"
_UTC, _OFFSET = r"(?:Z|UTC|GMT|[+-]00(?::?00)?)", r"[+-]\d\d(?::?\d\d)?"
CLOCK = rf"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?(?: ?(?:{_UTC}|{_OFFSET}))?"
ODD_SHARE = 0.1  # of the rows; fewer do not outweigh an order in which the others lie closer together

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
    return _order(column, can_declare=not usual) if values.str.match(NUMBERED).any() else ISO


def _order(column: pd.Series, can_declare: bool) -> str:
    """The one order that makes dates of the rows. An odd row is left for parsing to refuse."""
    dates = pd.Series(column.cat.categories).str.extract(f"({NUMBERED})")[0]
    rows = pd.Series(spread(dates.to_numpy(object), column, None)).value_counts()
    days = pd.DataFrame({order: _to_times(rows.index, order) for order in ORDERS}, rows.index)
    shares = days.notna().mul(rows, axis=0).sum() / rows.sum()
    spans = days.max() - days.min()
    # Years as days, or days as years, lie years apart: so that order is no rival.
    if spans["year first"] > 2 * spans[shares.idxmax()] + pd.Timedelta(days=300):
        shares["year first"] = 0
    best = shares.idxmax()
    for other in [order for order in ORDERS if order != best and shares[order] > 1 - ODD_SHARE]:
        dates_differ = (days[other] != days[best]).any()
        others_span = np.ptp(days[other].fillna(days[best]).dropna())
        if dates_differ and (shares[other] == shares[best] or others_span < spans[best] / 2):
            odd = days[other].isna() if shares[other] < shares[best] else days[other] != days[best]
            options = " or ".join(f"--type '{column.name}=time:{order}'" for order in (best, other))
            fix = "Write dates like 2024-01-31" + (f", or pass {options}." if can_declare else ".")
            if shares[other] < shares[best]:
                problem = f"which is {best}, though the other rows seem to be {other}."
            else:
                problem = f"which is ambiguous: it could be {best} or {other}."
            refuse_values(column, dates.isin(rows.index[odd]).to_numpy(), f"{problem} {fix}")
    return str(best)


def _to_times(values: pd.Index, spelling: str) -> np.ndarray:
    if spelling in SECONDS:
        seconds = to_numbers(values) * SECONDS[spelling]
        seconds = seconds.round(3) - (25569 * 86400 - 0.5 if spelling == "spreadsheet" else 0)
        return np.floor(seconds).astype("datetime64[s]")
    if spelling in (ISO, *ORDERS):
        values, spelling = _year_first(values, spelling), "mixed"
    try:
        times = pd.to_datetime(values, errors="coerce", utc=True, format=spelling)
    except ValueError as error:
        raise InputError(f"{spelling!r} is not a format of times: {error}") from None
    return times.tz_localize(None).to_numpy("datetime64[s]")


def _year_first(values: pd.Index, spelling: str) -> pd.Index:
    """Only whole dates that pandas cannot misread: left alone, it swaps a month of 17 with its day."""
    if spelling in ORDERS:
        is_numbered = values.str.match(NUMBERED)
        ordered = values.str.replace(NUMBERED, ORDERS[spelling], regex=True)
        ordered = ordered.str.replace(r"^([0-6]\d-)", r"20\1", regex=True)
        values = values.where(~is_numbered, ordered.str.replace(r"^([7-9]\d-)", r"19\1", regex=True))
    is_impossible = values.str.match(r"\d{4}[-/.](?:1[3-9]|[2-9]\d|\d\d?[-/.]\d{3})")
    return values.where(values.str.match(PLAIN_DATE) & ~is_impossible).str.replace(" UTC$", "Z", regex=True)


def _kinds(values: pd.Index, times: np.ndarray, spelling: str) -> np.ndarray:
    """A key of `KINDS` for each value."""
    if spelling in SECONDS:
        is_number = (spelling == DAY_NUMBER) | (times < np.datetime64("1973"))
        return np.where(is_number, "number", "UTC" if spelling in UNIX else "local")
    has_clock = values.str.contains(r"\d:\d|\dT\d|\d ?[AaPp][Mm]\b") | ("%H" in spelling)
    zones = [has_clock & values.str.contains(rf"{zone}$") for zone in (_UTC, rf"[:T][^-+]*{_OFFSET}")]
    return np.select([*zones, has_clock], ["UTC", "offset", "local"], "date")


@once
def _parsed(column: pd.Series, usual: str) -> tuple[np.ndarray, pd.Categorical]:
    """Each category's time and kind."""
    values, spelling = column.cat.categories, time_format(column, usual)
    times = _to_times(values, spelling)
    others = f"written {spelling}" if spelling in ORDERS else "like the others"
    refuse_values(column, np.isnat(times), f"which is not a date {others}. Write it like 2024-01-31 18:05.")
    kinds = np.where(np.isnat(times), "", _kinds(values, times, spelling))
    return times, pd.Categorical(kinds)


def time_kinds(column: pd.Series, spelling: str) -> tuple[str, ...]:
    """What a training log's times tell. Later rows' must tell the same."""
    kinds = _parsed(column, spelling)[1]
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


def join_clock(date: str | None, clock: str | None) -> str | None:
    """A date and a time of day from two columns. A clock that the date has, such as 00:00, gives way."""
    if not isinstance(date, str) or not isinstance(clock, str) or not clock.strip():
        return date
    return re.sub(rf"[ T]{CLOCK}$", "", date.strip()) + " " + clock.strip()


def with_clock(dates: pd.Series, clocks: pd.Series) -> pd.Series:
    """`join_clock` for each distinct pair."""
    pairs = pd.DataFrame({"date": dates.array, "clock": clocks.array})
    codes = pairs.groupby(["date", "clock"], sort=False, dropna=False).ngroup().to_numpy()
    distinct = pairs.drop_duplicates().astype(object).itertuples(index=False)
    joined = as_text(pd.Series([join_clock(*pair) for pair in distinct], dtype=object)).array
    return pd.Series(categorical(joined.codes[codes], joined.categories), dates.index, name=dates.name)
