"""Read labelled rows by a fitted model's schema, so that nothing is inferred a second time."""

import pandas as pd

from ctr_helpers.data import Log, find_column, require_column
from ctr_helpers.data.counts import as_weighted_rows, read_counts
from ctr_helpers.data.parse import parse_labels
from ctr_helpers.data.sampling import load
from ctr_helpers.data.tables import Source, source_name
from ctr_helpers.errors import naming
from ctr_helpers.evaluation.intervals import require_both_classes
from ctr_helpers.predictor.model import Predictor
from ctr_helpers.predictor.scoring import SideTables


def read_labelled(
    model: Predictor,
    source: Source,
    *,
    users: Source | None = None,
    ads: Source | None = None,
    label: str | None = None,
    rows: int | None = None,
    seed: int = 0,
) -> Log:
    frame, schema, notes, weight = load(source, rows, seed), model.schema, list[str](), None
    with naming(source_name(source)):
        tables = SideTables(model, users, ads)
        tables.complete(frame)
        label = require_column(label or schema.label, frame)
        if schema.impressions:
            counts, notes = read_counts(frame, label, require_column(schema.impressions, frame))
            row, y, weight = as_weighted_rows(counts)
            frame = frame.iloc[counts.index[row]].reset_index(drop=True)
        else:
            y = parse_labels(frame[label])
        require_both_classes(y)
        found = {name: find_column(name, frame) for name in schema.columns}
        frame = pd.DataFrame({name: frame[own] for name, own in found.items() if own}, copy=False)
        model.positions(frame.columns)  # names any column that is lacking
        model.join_clock(frame)
    absent = {role: None for role in ("time", "user", "ad", "group") if getattr(schema, role) not in frame}
    columns = {name: column for name, column in schema.columns.items() if name in frame}
    fallback = schema.user_fallback if set(schema.user_fallback) <= set(frame) else ()
    own_schema = schema.model_copy(update={**absent, "columns": columns, "user_fallback": fallback})
    return Log("log", frame, own_schema, y, notes=(*notes, *tables.notes()), weight=weight)
