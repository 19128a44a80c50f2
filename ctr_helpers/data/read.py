"""`read_log`: from a file, a folder or a DataFrame to a checked and described `Log`."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ctr_helpers.data.counts import as_weighted_rows, find_impressions, read_counts
from ctr_helpers.data.datasets import recognise
from ctr_helpers.data.describe import describe_log
from ctr_helpers.data.infer import usual_column
from ctr_helpers.data.joins import join, read_side_table
from ctr_helpers.data.log import Log
from ctr_helpers.data.parse import LABELS, parse_labels, spread
from ctr_helpers.data.sampling import load
from ctr_helpers.data.schema import Schema, find_column, require_column
from ctr_helpers.data.tables import Source, source_name
from ctr_helpers.errors import InputError, InputWarning, naming

SPREADSHEET_ID = r"-?\d(?:[.,]\d+)?[Ee]\+\d+"  # what is left of a long id, or of one like 149e0022


def _label_hint(frame: pd.DataFrame) -> str:
    hint = (
        " The file has no header, so its columns are numbered from 0."
        if "0" in frame and "1" in frame
        else ""
    )
    two_valued = [name for name in frame if len(frame[name].cat.categories) == 2]
    fitting = [name for name in two_valued if frame[name].cat.categories.str.lower().isin(LABELS).all()]
    return f"{hint} It may be {' or '.join(map(repr, fitting[:5]))}." if fitting else hint


def _roles(frame: pd.DataFrame, known: Schema | None, **named: str | None) -> dict[str, str | None]:
    roles = {role: require_column(name, frame) if name else None for role, name in named.items()}
    for role in [role for role, name in roles.items() if name is None]:
        free = [name for name in frame if name not in roles.values()]
        if known:
            roles[role] = getattr(known, role) if getattr(known, role) in free else None
        elif role != "time":  # which takes a look at the values
            roles[role] = usual_column(role, free)
    if roles["label"] is None:
        raise InputError(
            f"found no label column. Name the column of clicks with --label.{_label_hint(frame)}"
        )
    taken = [name for name in roles.values() if name]
    if len(set(taken)) < len(taken):
        raise InputError(f"column {max(taken, key=taken.count)!r} cannot have two roles.")
    return roles


def _without_duplicates(log: Log) -> Log:
    """Drop a row only if an earlier one has its row id and all its values: equal impressions are data."""
    if log.schema.row_id is None or log.weight is not None:
        return log
    ids = log.frame[log.schema.row_id]
    if len(ids.cat.categories) == len(ids):
        return log
    intact = spread(~ids.cat.categories.str.fullmatch(SPREADSHEET_ID), ids, False)
    suspects = log.frame[intact & ids.duplicated(keep=False)]
    suspects = suspects.loc[:, ~suspects.columns.str.startswith("Unnamed: ")]
    repeats = suspects.index[suspects.duplicated()]
    if repeats.empty:
        return log
    note = f"dropped {len(repeats):,} rows that repeat an earlier row, {ids.name!r} included."
    return replace(log.take(np.delete(np.arange(len(log)), repeats)), notes=(*log.notes, note))


def _rewritten(frame: pd.DataFrame, schema: Schema) -> list[str]:
    names = [name for name, column in schema.columns.items() if column.kind in ("categorical", "id")]
    hit = [name for name in names if frame[name].cat.categories.str.fullmatch(SPREADSHEET_ID).any()]
    advice = "Different ids may have merged; export them as text."
    return (
        [f"a spreadsheet rewrote ids as numbers like 1.49E+24 in {', '.join(hit)}. {advice}"] if hit else []
    )


def read_log(
    source: Source,
    *,
    rows: int | None = None,
    seed: int = 0,
    label: str | None = None,
    time: str | None = None,
    user: str | None = None,
    ad: str | None = None,
    impressions: str | None = None,
    group: str | None = None,
    users: Source | None = None,
    ads: Source | None = None,
    types: Mapping[str, str] | None = None,
    drop: Sequence[str] = (),
    frozen: Sequence[str] | None = None,
) -> Log:
    """Read a click log, or a uniform sample of `rows` of it.

    `label`, `time`, `user`, `ad`, `impressions` and `group` name columns; `users` and `ads` are tables to
    join; `types` overrides inferred kinds; `frozen` lists the frozen-start columns.
    See docs/your-own-log.md.
    """
    frame, notes, joined = load(source, rows, seed), list[str](), dict[str, str]()
    joins: dict[str, dict[str, str]] = {}
    with naming(source_name(source)):
        dataset = recognise(list(frame))
        known = dataset.schema if dataset else None
        if dataset:
            frame = frame.rename(columns={find_column(name, frame): name for name in dataset.header})
        drop = [drop] if isinstance(drop, str) else drop
        dropped = {find_column(name, frame) for name in drop}
        visible = frame[[name for name in frame if name not in dropped]]
        roles, own = _roles(visible, known, label=label, time=time, user=user, ad=ad), list(frame)
        label = str(roles["label"])
        declared = {find_column(name, frame) for name in types or {}}
        free = [name for name in visible if name not in roles.values() and name not in declared]
        impressions = impressions or find_impressions(frame, label, free)
        impressions = impressions and require_column(impressions, frame)
        if impressions and impressions in roles.values():
            raise InputError(f"column {impressions!r} cannot have two roles.")
        roles["impressions"] = impressions
        if impressions:
            counts, notes = read_counts(frame, label, impressions)
            frame = frame.iloc[counts.index].apply(lambda column: column.cat.remove_unused_categories())
        else:
            y = parse_labels(frame[label])
        for role, table_source in (("user", users), ("ad", ads)):
            if table_source is not None:
                key = roles[role] or usual_column(role, own)
                table = read_side_table(table_source, role, key, own)
                frame, joins[role], unmatched = join(frame, table, role)
                joined |= {name: role for name in frame if name not in own and name not in joined}
                roles[role] = None if table.key in dropped else table.key
                if unmatched:
                    notes.append(f"{unmatched:,} rows have a {table.key!r} that {table.name} lacks.")
        roles["group"] = group and require_column(group, frame)
        if roles["group"] == label:
            raise InputError(f"column {label!r} cannot have two roles.")
        types = {**(types or {}), **dict.fromkeys(drop, "ignore")}
        schema = describe_log(frame, known, roles, types, frozen, joined).model_copy(update={"joins": joins})
    name = "log" if isinstance(source, pd.DataFrame) else Path(source).resolve().name.split(".")[0]
    notes, weight = [*notes, *_rewritten(frame, schema)], None
    if impressions:
        row, y, weight = as_weighted_rows(counts)
        frame = frame.iloc[row].reset_index(drop=True)
    log = Log(dataset.name if dataset else name, frame, schema, y, notes=tuple(notes), weight=weight)
    log = _without_duplicates(log)
    for note in log.notes:
        warnings.warn(f"{source_name(source)}: {note}", InputWarning, stacklevel=2)
    return log
