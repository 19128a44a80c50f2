"""Dates that are written out. Left alone, pandas guesses each one's order anew, so we settle one for all."""

import numpy as np
import pandas as pd

from ctr_helpers.data.parse import refuse_values, spread

ISO = "ISO8601"
# Three numbers that only their order can make a date, and where each order has the year, month and day.
NUMBERED = r"^(\d\d?)[/. -](\d\d?)[/. -](\d{4}|\d\d)\b"
ORDERS = {"day first": r"\3-\2-\1", "month first": r"\3-\1-\2", "year first": r"\1-\2-\3"}
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
UTC, OFFSET = r"(?:Z|UTC|GMT|[+-]00(?::?00)?)", r"[+-]\d\d(?::?\d\d)?"
PLAIN = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d[\d:.]*)?(?:Z|[+-]\d\d:\d\d)?"
RESPELLINGS = {
    r"^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? | \(.*\)$": "",
    rf"^({CLOCK}),? (.+)": r"\2 \1",
    r"(\d{4}.*[ T]\d\d)\.(\d\d)\.(\d\d)$": r"\1:\2:\3",
    r"(?:UTC|GMT)([+-])": r"\1",  # pandas would read GMT+1 as an hour behind
    r"(:\d\d(?: ?[AaPp][Mm])? ?[+-])(\d(?::\d\d)?)$": r"\g<1>0\2",
    r"(\d) UTC$": r"\1Z",
}
NEAR = pd.Timedelta(days=7)


def tidy(values: pd.Index) -> pd.Index:
    """The date first, with no weekday, and an offset in its usual form."""
    if values.str.fullmatch(PLAIN).all():
        return values
    for pattern, replacement in RESPELLINGS.items():
        values = values.str.replace(pattern, replacement, regex=True)
    return values


def year_first(values: pd.Index, order: str) -> pd.Index:
    """`tidy` values that pandas cannot misread. Missing where one has no year, or a month beyond 12."""
    is_numbered = values.str.match(NUMBERED)
    if order in ORDERS:
        ordered = values.str.replace(NUMBERED, ORDERS[order], regex=True)
        ordered = ordered.str.replace(r"^([0-6]\d-)", r"20\1", regex=True)
        values = values.where(~is_numbered, ordered.str.replace(r"^([7-9]\d-)", r"19\1", regex=True))
    is_impossible = values.str.match(rf"{NUMBERED}|\d{{4}}[-/.](?:1[3-9]|[2-9]\d|\d\d?[-/.]\d{{3}})")
    with_year = (
        rf"^\d{{4}}[-/.]\d|^\d{{8}}\D|{MONTH}.*\b\d{{4}}|\d{{4}}.*{MONTH}|\d[ /-]?{MONTH}[ /-]?\d\d(?:$|[ T])"
    )
    return values.where(values.str.contains(with_year) & ~is_impossible)


def read_dates(values: pd.Index, spelling: str = "mixed") -> np.ndarray:
    times = pd.to_datetime(values, errors="coerce", utc=True, format=spelling)
    return times.tz_localize(None).to_numpy("datetime64[s]")


def find_order(column: pd.Series, can_declare: bool) -> str:
    """The one order that makes dates of the rows, or ISO if they need none. Parsing refuses an odd row."""
    values = tidy(column.cat.categories)
    if not values.str.match(NUMBERED).any():
        return ISO
    dates = pd.Series(values).str.extract(f"({NUMBERED})")[0]
    rows = pd.Series(spread(dates.to_numpy(object), column, None)).value_counts()
    if rows.empty:
        return ISO
    days = pd.DataFrame({order: read_dates(year_first(rows.index, order)) for order in ORDERS}, rows.index)
    shares = days.notna().mul(rows, axis=0).sum() / rows.sum()
    spans = days.max() - days.min()
    if spans["year first"] > 2 * spans[shares.idxmax()] + pd.Timedelta(days=300):  # days, taken for years
        shares["year first"] = 0
    best = str(shares.idxmax())
    for other in [order for order in ORDERS if order != best and shares[order] > 0.5]:
        if shares[other] == shares[best]:
            odd, problem = days[other] != days[best], f"which is ambiguous: it could be {best} or {other}."
        elif _outweighs(days[other], days[best]):
            odd, problem = days[other].isna(), f"which is {best}, though the other rows may be {other}."
        else:
            continue
        options = " or ".join(f"--type '{column.name}=time:{order}'" for order in (best, other))
        fix = "Write dates like 2024-01-31" + (f", or pass {options}." if can_declare else ".")
        refuse_values(column, dates.isin(rows.index[odd & days[best].notna()]).to_numpy(), f"{problem} {fix}")
    return best


def _outweighs(rival: pd.Series, best: pd.Series) -> bool:
    """Whether the dates that fit both orders speak for the rival, against the few that only fit the best."""
    both = rival.notna() & best.notna()
    if both.sum() == 1:
        return bool(
            (best[~both] - best[both].iloc[0]).abs().min() > NEAR and not rival[both].equals(best[both])
        )
    return bool(both.any() and np.ptp(rival[both]) < np.ptp(best[both]) / 2)
