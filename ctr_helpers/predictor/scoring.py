"""Score a file of any size, a batch at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from scipy.special import expit
from tqdm import tqdm

from ctr_helpers.data import as_text, find_column, require_column
from ctr_helpers.data.joins import SideTable, read_side_table
from ctr_helpers.data.tables import Source, batches
from ctr_helpers.errors import naming
from ctr_helpers.files import TableWriter, check_output
from ctr_helpers.predictor.drift import Drift
from ctr_helpers.predictor.explain import top_contributions
from ctr_helpers.predictor.first_rows import check_first_rows
from ctr_helpers.predictor.model import Predictor

EXPLAINED_AT_ONCE = 2000  # keeps the progress bar moving
UNSAID = ("set", "code", "status")  # fields whose unseen values are no news


@dataclass(repr=False)
class Summary:
    rows: int = 0
    unseen: Counter[str] = field(default_factory=Counter)  # rows, by categorical field
    notes: list[str] = field(default_factory=list)  # ids that tables lack, drift and stale history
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
        notes = list(self.notes)
        if self.altered:
            notes.append(
                f"{self.altered:,} cells got a leading ' so that no spreadsheet runs them. "
                "Write .parquet to keep them unchanged."
            )
        return "\n".join([f"{line} ({most})." if most else f"{line}.", *notes])


class SideTables:
    """The user and ad tables, each read when the first rows show what it joins by."""

    def __init__(self, model: Predictor, users: Source | None, ads: Source | None) -> None:
        self.model = model
        self.sources = {role: source for role, source in (("user", users), ("ad", ads)) if source is not None}
        self.tables: dict[str, SideTable] = {}
        self.unmatched = Counter[str]()

    def complete(self, rows: pd.DataFrame) -> None:
        """Fill in the columns that the rows lack and that a table gave at the fit."""
        schema, names = self.model.schema, list(rows.columns)
        for role, source in self.sources.items():
            if role not in self.tables:
                key = getattr(schema, role)
                self.tables[role] = read_side_table(source, role, key and require_column(key, names), names)
            table, given = self.tables[role], schema.joins.get(role, {})
            added, unmatched = table.look_up(as_text(rows[table.key]))
            self.unmatched[table.name] += unmatched
            for name in [name for name in given if name in self.model.columns or name == schema.group]:
                if not find_column(name, rows) and (own := find_column(given[name], added)):
                    rows[name] = added[own]

    def notes(self) -> list[str]:
        return [f"{rows:,} rows have an id that {name} lacks." for name, rows in (+self.unmatched).items()]


def _score(
    model: Predictor, frame: pd.DataFrame, explain: bool, summary: Summary, drift: Drift
) -> pd.DataFrame:
    rows, encoder = model.readable(model.series(frame)), model.estimator.encoder_
    X = model.derived(rows)
    drift.add(rows, X)
    encoded = encoder.transform(X)
    unknown = dict(zip(encoder.vocabularies, (encoded.codes == 0).sum(axis=0).tolist(), strict=True))
    summary.unseen.update({name: unknown[name] for name in unknown if model.fields[name].part not in UNSAID})
    distinct, position = encoded.distinct()
    p = expit(model.estimator.logits(distinct).astype(float))[position]
    results = pd.DataFrame({"p_click": p}, frame.index)
    return results.join(top_contributions(model.contributions(rows), rows)) if explain else results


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
    summary, tables, drift = Summary(), SideTables(model, users, ads), Drift(model)
    with (
        TableWriter(out) as file,
        tqdm(unit=" rows", disable=None, leave=False) as progress,
        naming(str(rows)),
    ):
        for batch in batches(rows):
            step = EXPLAINED_AT_ONCE if explain else len(batch)
            for start in range(0, len(batch), step):
                frame = batch.slice(start, step).to_pandas()
                if not summary.rows:
                    check_first_rows(model, frame.head(20))
                frame.index += summary.rows
                tables.complete(frame)
                results = _score(model, frame, explain, summary, drift)
                kept = frame[list(dict.fromkeys(require_column(name, frame) for name in keep))]
                table_out = kept.rename(columns={name: f"{name}_input" for name in results}).join(results)
                file.write(table_out)
                summary.rows += len(frame)
                progress.update(len(frame))
    summary.altered, summary.notes = file.altered, [*tables.notes(), *drift.notes()]
    return summary
