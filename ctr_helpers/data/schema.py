"""What each column of a log means. Saved models store this, so fields may be added but never renamed."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from typing import Literal

import pandas as pd
from pydantic import BaseModel

from ctr_helpers.errors import InputError

Kind = Literal["categorical", "numeric", "time", "list", "text", "id", "ignore"]
DECLARED = "as you asked"


class Column(BaseModel, extra="forbid"):
    kind: Kind
    why: str = ""  # shown to the user beside the kind
    missing: tuple[str, ...] = ()  # values that stand for "unknown"
    format: str = ""  # a time's spelling, a list's separator or a number's decimal mark
    unit: str = ""  # how a number is written, such as #% or EUR#
    times: tuple[str, ...] = ()  # what its times tell: keys of times.KINDS
    caseless: bool = False  # Phone and phone are one value
    items: tuple[str, ...] = ()  # list items that get a yes/no field of their own
    as_set: bool = False  # a list in which neither order nor repeats mean anything
    coded: bool = False  # whole numbers that repeat, and so may be codes as well as amounts
    skewed: bool = False  # a number whose logarithm models see
    table: Literal["", "user", "ad"] = ""  # the joined table that it came from

    @property
    def dropped(self) -> bool:
        return self.kind == "ignore" and self.why == DECLARED


class Schema(BaseModel, extra="forbid"):
    columns: dict[str, Column]  # every column but the label
    label: str
    time: str | None = None
    clock: str | None = None  # the time of day, where `time` held only dates
    period: Literal["day", "hour"] = "day"
    user: str | None = None
    user_fallback: tuple[str, ...] = ()  # together, these stand in for a missing user
    identifiers: tuple[str, ...] = ()  # columns that single out a person
    ad: str | None = None
    row_id: str | None = None
    impressions: str | None = None  # where the label counts clicks
    group: str | None = None  # rows that share a level, such as one A/B test; if none, the user
    frozen: tuple[str, ...] = ()  # what is known of an impression when nothing is known of its user
    joins: dict[
        str, dict[str, str]
    ] = {}  # for "user" and "ad": the columns that table gives, as it names them

    def describe(self) -> pd.DataFrame:
        """One row for each column: its kind, and its role or the reason for that kind."""
        roles: dict[str | None, str] = dict.fromkeys(self.identifiers, "user identifier")
        roles |= {self.time: "the log's time", self.user: "user", self.ad: "ad", self.row_id: "row id"}
        roles |= {self.impressions: "impressions", self.group: "group", self.clock: "the time of day"}
        rows = [(name, column.kind, roles.get(name, column.why)) for name, column in self.columns.items()]
        return pd.DataFrame([(self.label, "label", ""), *rows], columns=["column", "kind", "note"])


def plain(name: str) -> str:
    """A column name without what people vary: `User ID`, `userId` and `user_id` agree."""
    return re.sub(r"[\s_.-]", "", name).casefold()


@lru_cache(maxsize=1024)
def name_in_words(name: str) -> str:
    """`ageBand`, `age_band` and `Age band` all give "age band"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))).lower()


def find_column(name: str, columns: Iterable[str]) -> str | None:
    columns = list(columns)
    if name in columns:
        return name
    return next((column for column in columns if plain(column) == plain(name)), None)


def require_column(name: str, columns: Iterable[str]) -> str:
    columns = list(columns)
    if (found := find_column(name, columns)) is not None:
        return found
    close = get_close_matches(name, columns, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"The columns are: {', '.join(columns[:50])}."
    raise InputError(f"there is no column {name!r}. {hint}")
