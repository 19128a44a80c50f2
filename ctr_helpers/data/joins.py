"""Add the columns of a user or ad table to a log's rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ctr_helpers.data.parse import spread
from ctr_helpers.data.sampling import load
from ctr_helpers.data.schema import find_column, plain
from ctr_helpers.data.tables import Source, source_name
from ctr_helpers.data.values import without_zeros
from ctr_helpers.errors import InputError, naming


@dataclass(frozen=True)
class SideTable:
    name: str
    key: str  # the log's column
    ids: pd.Index
    columns: pd.DataFrame

    def look_up(self, ids: pd.Series) -> tuple[pd.DataFrame, int]:
        """This table's columns for each id, and the number of ids that it lacks."""
        at = spread(self.ids.get_indexer(without_zeros(ids.cat.categories)), ids, -1)
        taken = {name: column.array.take(at, allow_fill=True) for name, column in self.columns.items()}
        return pd.DataFrame(taken, index=ids.index), int(np.sum(at < 0))


def read_side_table(source: Source, role: str, key: str | None, log_columns: list[str]) -> SideTable:
    """`key` is the log's id column for this `role`; without one, it is the first name that both share."""
    table = load(source)
    table = table.loc[:, ~table.columns.str.startswith("Unnamed: ")].drop_duplicates()
    with naming(source_name(source)):
        names = sorted(table, key=lambda name: plain(name) == "id")  # a log's `id` usually numbers its rows
        shared = (find_column(name, log_columns) for name in names if table[name].is_unique)
        key = key or next(filter(None, shared), None)
        if key is None:
            raise InputError(f"none of its columns of ids is in the log. Name the log's with --{role}.")
        own = find_column(key, table) or find_column(f"{role}_id", table) or find_column("id", table)
        if own is None:
            raise InputError(f"there is no column {key!r} to join it to the log by.")
        ids = without_zeros(pd.Index(table[own].astype("str")))
        if ids.hasnans:
            raise InputError(f"row {table[own].isna().idxmax() + 1:,} has no {own!r}.")
        if not ids.is_unique:
            raise InputError(f"{own!r} {ids[ids.duplicated()][0]!r} stands in two different rows.")
    return SideTable(source_name(source), key, ids, table.drop(columns=own))


def join(frame: pd.DataFrame, table: SideTable, role: str) -> tuple[pd.DataFrame, dict[str, str], int]:
    """The joined rows, the table's name for each column that it gives, and how many rows found no match.

    A name that the log uses for something else gets the role as a prefix, until it is free.
    """
    added, unmatched = table.look_up(frame[table.key])
    if unmatched == len(frame):
        raise InputError(
            f"no {table.key!r} is in {table.name}: the log has ids like {frame[table.key].iloc[0]!r},"
            f" and the table has {table.ids[0]!r}."
        )
    frame, taken = frame.copy(deep=False), {plain(name): name for name in frame}
    used, given = {*taken, *map(plain, added)}, {}
    matched = spread(without_zeros(frame[table.key].cat.categories).isin(table.ids), frame[table.key], False)
    for own, column in added.items():
        name = taken.get(plain(own))
        if name is None:
            frame[own], given[own] = column, own
            continue
        same = frame[name].astype("str").fillna("") == column.astype("str").fillna("")
        if same[matched].all():
            given[name] = own
        elif not same[column.notna()].all():  # else the table only has gaps where the log has none
            name = own
            while plain(name) in used:
                name = f"{role}_{name}"
            used.add(plain(name))
            frame[name], given[name] = column, own
    return frame, given, unmatched
