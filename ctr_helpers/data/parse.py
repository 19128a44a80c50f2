"""Turn categorical text into labels, numbers and times. Each distinct value is parsed once."""

import re

import numpy as np
import pandas as pd

from ctr_helpers.errors import InputError

LABELS = {"0": 0, "false": 0, "no": 0, "1": 1, "1.000": 1, "true": 1, "yes": 1}
NO_VALUE = ["na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "?", "\\n", "inf", "-inf", "infinity"]
COUNTS_HINT = " If it counts clicks, name the column of impressions with --impressions."
EITHER_MARK = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # a fraction, or thousands
DAY_NUMBER = "day number"
SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "spreadsheet": 86400, DAY_NUMBER: 86400}
# Times written with digits alone, by the pattern that all of a column's values fit.
_DATE = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
DIGIT_TIMES = {
    rf"20{_DATE}": "%Y%m%d",
    rf"{_DATE}[0-2]\d": "%y%m%d%H",
    rf"20{_DATE}[0-2]\d": "%Y%m%d%H",
    rf"20{_DATE}\d{{6}}": "%Y%m%d%H%M%S",
    r"\d{9,10}(?:\.\d+)?": "s",
    r"\d{12,13}": "ms",
    r"\d{15,16}": "us",
    r"\d{18,19}": "ns",
    r"[3-6]\d{4}(?:\.\d+)?": "spreadsheet",
    r"-?\d{1,6}(?:\.000)?": DAY_NUMBER,
}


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


def _refuse_unparsed(column: pd.Series, failed: np.ndarray, problem: str) -> None:
    failed = failed & ~column.cat.categories.str.lower().isin(NO_VALUE)
    refuse_first(column, spread(failed, column, False), problem)


def parse_numbers(column: pd.Series, mark: str = "") -> np.ndarray:
    values = column.cat.categories
    if not (mark := decimal_mark(values, mark)) and values.str.fullmatch(r"[-+]?[1-9]\d{0,2}").any():
        choice = f"Fit with --type {column.name}=numeric:. or =numeric:, to name the decimal mark."
        _refuse_unparsed(
            column, values.str.fullmatch(EITHER_MARK), f"which may be a fraction or thousands. {choice}"
        )
    numbers = to_numbers(values, mark)
    fix = f"Write every number like 1234.5, or fit with --type {column.name}=categorical."
    _refuse_unparsed(column, np.isnan(numbers), f"which is not clearly a number. {fix}")
    return spread(numbers, column, np.nan)


def time_format(column: pd.Series, usual: str = "") -> str:
    """How a column spells its times. `usual` settles what its own values leave open."""
    values = stated(column.cat.categories)
    if values.empty:
        return usual or DAY_NUMBER
    patterns = (pattern for pattern in DIGIT_TIMES if re.fullmatch(pattern, values[0]))
    digits = next((DIGIT_TIMES[pattern] for pattern in patterns if values.str.fullmatch(pattern).all()), "")
    other_unit = digits != DAY_NUMBER and usual in SECONDS and digits
    if usual and "first" not in usual and not other_unit and not np.isnat(_to_times(values, usual)).any():
        return usual
    if digits:
        return digits
    parts = values.str.extract(r"^(\d\d?)[/.-](\d\d?)[/.-]\d{2,4}\b").dropna().astype(int)
    if parts.empty:
        return "ISO8601" if values.str.match(r"\d{4}[-/]").any() else "month first"
    if (parts[0] > 12).any() or usual == "day first":
        return "day first"
    if (parts[1] > 12).any() or usual == "month first":
        return "month first"
    raise InputError(
        f"in column {column.name!r}, {values[0]!r} could be day first or month first."
        f" Pass --type '{column.name}=time:day first' or --type '{column.name}=time:month first'."
    )


def _to_times(values: pd.Index, spelling: str) -> np.ndarray:
    if spelling in SECONDS:
        seconds = to_numbers(values) * SECONDS[spelling]
        seconds = seconds.round(3) - (25569 * 86400 - 0.5 if spelling == "spreadsheet" else 0)
        return np.floor(seconds).astype("datetime64[s]")
    if spelling in ("day first", "month first"):
        values = values.where(values.str.contains(r"\d[\W_].*\d"))  # a lone number is not a date
        options = {"format": "mixed", "dayfirst": spelling == "day first"}
    else:
        options = {"format": spelling}
    try:
        times = pd.to_datetime(values, errors="coerce", utc=True, **options)
    except ValueError as error:
        raise InputError(f"{spelling!r} is not a format of times: {error}") from None
    return times.tz_localize(None).to_numpy("datetime64[s]")


def category_times(column: pd.Series, spelling: str) -> np.ndarray:
    """Each category's time. Those with an offset become UTC; day number n is n days after 1970-01-01."""
    times = _to_times(column.cat.categories, spelling)
    _refuse_unparsed(column, np.isnat(times), "which is not a time like the others. Write it as 2024-01-31.")
    return times


def require_times(column: pd.Series, spelling: str) -> np.ndarray:
    times = spread(category_times(column, spelling), column, "NaT")
    refuse_first(column, np.isnat(times), f"but every row needs a time. Fill it in, or --drop {column.name}.")
    return times
