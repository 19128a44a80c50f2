"""Find the columns that recommending needs in a user's table."""

from collections.abc import Iterable

import pandas as pd

from ctr_helpers.data import find_column
from ctr_helpers.errors import InputError


def first_column(columns: Iterable[str], *names: str | None) -> str | None:
    """The column that has the first of these names, whatever its letter case or spacing."""
    return next(filter(None, (find_column(name, columns) for name in names if name)), None)


def need_column(frame: pd.DataFrame, table: str, *names: str | None, fix: str = "") -> str:
    column = first_column(frame.columns, *names)
    if column is None:
        wanted, present = next(filter(None, names)), ", ".join(map(str, frame.columns))
        raise InputError(
            f"The {table} have no column {wanted!r}; their columns are: {present}. {fix}".strip()
        )
    return column


def unique_ids(frame: pd.DataFrame, column: str, table: str) -> list[str]:
    ids = frame[column]
    if ids.isna().any():
        raise InputError(f"Row {ids.isna().idxmax() + 1} of the {table} has no {column}.")
    if ids.duplicated().any():
        raise InputError(f"The {table} list {column} {ids[ids.duplicated()].iloc[0]!r} more than once.")
    return ids.tolist()
