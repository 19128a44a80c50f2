"""Add the columns of a user or ad table to a log's rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ctr_helpers.data.parse import spread
from ctr_helpers.data.sampling import load
from ctr_helpers.data.schema import find_column, plain
from ctr_helpers.data.tables import Source, blaming, source_name
from ctr_helpers.errors import InputError


@dataclass(frozen=True)
class SideTable:
    name: str
    key: str  # the log's column
    ids: pd.Index
    columns: pd.DataFrame

    def look_up(self, ids: pd.Series) -> tuple[pd.DataFrame, int]:
        """This table's columns for each id, and the number of ids that it lacks."""
        at = spread(self.ids.get_indexer(ids.cat.categories), ids, -1)
        taken = {name: column.array.take(at, allow_fill=True) for name, column in self.columns.items()}
        return pd.DataFrame(taken, index=ids.index), int(np.sum(at < 0))


def read_side_table(source: Source, role: str, key: str | None, log_columns: list[str]) -> SideTable:
    """`key` is the log's id column for this `role`; without one, it is the first name that both share."""
    table = load(source)
    table = table.loc[:, ~table.columns.str.startswith("Unnamed: ")].drop_duplicates()
    with blaming(source_name(source)):
        shared = (find_column(name, log_columns) for name in table if table[name].is_unique)
        key = key or next(filter(None, shared), None)
        if key is None:
            raise InputError(f"none of its columns of ids is in the log. Name the log's with --{role}.")
        own = find_column(key, table) or find_column(f"{role}_id", table) or find_column("id", table)
        if own is None:
            raise InputError(f"there is no column {key!r} to join it to the log by.")
        ids = table[own]
        if ids.hasnans:
            raise InputError(f"row {ids.isna().idxmax() + 1:,} has no {own!r}.")
        if not ids.is_unique:
            raise InputError(f"{own!r} {ids[ids.duplicated()].iloc[0]!r} stands in two different rows.")
    return SideTable(source_name(source), key, pd.Index(ids.astype("str")), table.drop(columns=own))


def join(frame: pd.DataFrame, table: SideTable, role: str) -> tuple[pd.DataFrame, int]:
    """The joined rows, and how many found no match. A name that the log uses otherwise gets a prefix."""
    added, unmatched = table.look_up(frame[table.key])
    if unmatched == len(frame):
        raise InputError(
            f"no {table.key!r} is in {table.name}: the log has ids like {frame[table.key].iloc[0]!r},"
            f" and the table has {table.ids[0]!r}."
        )
    frame, taken = frame.copy(deep=False), {plain(name): name for name in frame}
    for name, column in added.items():
        if plain(name) not in taken:
            frame[name] = column
        elif not (frame[taken[plain(name)]].astype("str") == column.astype("str"))[column.notna()].all():
            frame[f"{role}_{name}"] = column
    return frame, unmatched
