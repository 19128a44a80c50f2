"""Which column holds the time of the impression, and which its time of day."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ctr_helpers.data.infer import VALUES_SAMPLED, usual_column, words_of
from ctr_helpers.data.parse import parse_numbers, stated
from ctr_helpers.data.schema import Column, find_column
from ctr_helpers.data.times import CLOCK_ALONE, require_times, time_format, time_kinds
from ctr_helpers.errors import InputError

OTHER_DATES = {"birth", "birthday", "dob", "signup", "sign", "registered", "joined", "install", "launch"}
CLOCK_WORDS = {"time", "hour", "clock", "zeit", "uhrzeit", "heure", "hora", "ora", "tijd"}


def find_time(frame: pd.DataFrame, columns: Mapping[str, Column], own: Sequence[str]) -> str | None:
    times = [name for name in own if name in columns and columns[name].kind == "time"]
    complete = [name for name in times if not frame[name].hasnans and not words_of(name) & OTHER_DATES]
    if found := usual_column("time", times):
        return _finest(frame, columns, found, complete)
    day = find_column("day", [name for name in own if name in columns and not columns[name].why])
    numbered = day and frame[day].cat.categories.str.fullmatch(r"\d{1,4}").all()
    if numbered and pd.Series(parse_numbers(frame[day])).is_monotonic_increasing:  # else maybe a weekday
        return day
    if len(complete) > 1:
        raise InputError(f"{' and '.join(complete)} all hold times. Name the impression's with --time.")
    return complete[0] if complete else None


def _finest(frame: pd.DataFrame, columns: Mapping[str, Column], found: str, complete: list[str]) -> str:
    """A timestamp in place of a date, such as a partition's, that only repeats its day."""
    if found not in complete or len(complete) == 1:
        return found
    spellings = {name: columns[name].format or time_format(frame[name]) for name in complete}
    is_date = {name: time_kinds(frame[name], spellings[name]) == ("date",) for name in complete}
    for name in [name for name in complete if is_date[found] and not is_date[name]]:
        gaps = require_times(frame[name], spellings[name]) - require_times(frame[found], spellings[found])
        if np.all(abs(gaps - np.timedelta64(12, "h")) < np.timedelta64(27, "h")):  # in any time zone
            return name
    return found


def find_clock(frame: pd.DataFrame, date: str, free: Sequence[str]) -> str | None:
    """`time` beside `date`; or `local_time`, if it runs through the day as a duration does not."""
    found = None
    for name in free:
        words, values = words_of(name) - words_of(date), stated(frame[name].cat.categories[:VALUES_SAMPLED])
        if not words & CLOCK_WORDS or values.empty or not values.str.fullmatch(CLOCK_ALONE).all():
            continue
        if words <= {*CLOCK_WORDS, "of", "day", "utc"}:
            return name
        hours = values.str.extract(r"(\d\d?):\d\d:|^(\d\d):|^(\d\d?):\d\d ?[AaPp]").astype(float).max(axis=1)
        if hours.notna().all() and hours.max() < 24 and hours.nunique() > 8:
            found = found or name
    return found
