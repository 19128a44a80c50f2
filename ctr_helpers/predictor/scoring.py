"""Score a file of any size, a batch at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from ctr_helpers.data import as_text, find_column, require_column
from ctr_helpers.data.joins import SideTable, read_side_table
from ctr_helpers.data.tables import Source, batches, blaming
from ctr_helpers.files import TableWriter, check_output
from ctr_helpers.predictor.explain import top_contributions
from ctr_helpers.predictor.model import Predictor

EXPLAINED_AT_ONCE = 2000  # keeps the progress bar moving


@dataclass(repr=False)
class Summary:
    rows: int = 0
    unseen: Counter[str] = field(default_factory=Counter)  # rows, by categorical field
    unmatched: Counter[str] = field(default_factory=Counter)  # rows, by the table that lacks their id
    altered: int = 0  # cells that were kept from becoming formulas

    @property
    def unseen_share(self) -> float:
        """The share of categorical cells whose value training saw never, or too rarely to learn."""
        return self.unseen.total() / max(self.rows * len(self.unseen), 1)

    def __repr__(self) -> str:
        most = ", ".join(
            f"{name} {rows / self.rows:.1%}" for name, rows in self.unseen.most_common(5) if rows
        )
        line = (
            f"Scored {self.rows:,} rows. Unseen or rare values: {self.unseen_share:.1%} of categorical cells"
        )
        lacking = [f"{rows:,} rows have an id that {name} lacks." for name, rows in (+self.unmatched).items()]
        if self.altered:
            lacking.append(
                f"{self.altered:,} cells got a leading ' so that no spreadsheet runs them. "
                "Write .parquet to keep them unchanged."
            )
        return "\n".join([f"{line} ({most})." if most else f"{line}.", *lacking])


def _complete(model: Predictor, rows: pd.DataFrame, role: str, table: SideTable, summary: Summary) -> None:
    """Fill in, from `table`, the columns that the rows lack and that it gave at the fit."""
    added, unmatched = table.look_up(as_text(rows[table.key]))
    summary.unmatched[table.name] += unmatched
    given = model.schema.joins.get(role, {})
    for name in model.columns:
        if name in given and not find_column(name, rows) and (own := find_column(given[name], added)):
            rows[name] = added[own]


def predict_file(
    model: Predictor,
    rows: str | Path,
    out: str | Path,
    *,
    users: Source | None = None,
    ads: Source | None = None,
    keep: Sequence[str] = (),
    explain: bool = False,
) -> Summary:
    """Write a table of the `keep` columns and `p_click`, in the order of `rows`; all of it or nothing."""
    out, keep = Path(out).expanduser(), [keep] if isinstance(keep, str) else keep
    check_output(out, [rows, users, ads])
    summary, tables, encoder = Summary(), {}, model.estimator.encoder_
    with (
        TableWriter(out) as file,
        tqdm(unit=" rows", disable=None, leave=False) as progress,
        blaming(str(rows)),
    ):
        for batch in batches(rows):
            for role, source in (("user", users), ("ad", ads)):
                if source is not None and role not in tables:
                    key = getattr(model.schema, role)
                    key = key and require_column(key, batch.schema.names)
                    tables[role] = read_side_table(source, role, key, batch.schema.names)
            step = EXPLAINED_AT_ONCE if explain else len(batch)
            for start in range(0, len(batch), step):
                frame = batch.slice(start, step).to_pandas()
                frame.index += summary.rows
                for role, table in tables.items():
                    _complete(model, frame, role, table, summary)
                X = model.features(frame)
                unknown = (encoder.transform(X).codes == 0).sum(axis=0).tolist()
                summary.unseen.update(dict(zip(encoder.vocabularies, unknown, strict=True)))
                results = pd.DataFrame({"p_click": model.estimator.predict_proba(X)[:, 1]}, frame.index)
                if explain:
                    results = results.join(top_contributions(model.explain(frame)))
                kept = frame[list(dict.fromkeys(require_column(name, frame) for name in keep))]
                table_out = kept.rename(columns={name: f"{name}_input" for name in results}).join(results)
                file.write(table_out)
                summary.rows += len(frame)
                progress.update(len(frame))
    summary.altered = file.altered
    return summary
