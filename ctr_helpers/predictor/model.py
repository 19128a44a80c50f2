"""A fitted model together with all that turns raw rows into its fields."""

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from safetensors.numpy import load_file, save
from scipy.special import expit

from ctr_helpers.data import InputWarning, Schema, find_column, require_column
from ctr_helpers.data.features import Field, amounts, derive, needed_columns, row_times
from ctr_helpers.data.history import ALL_PARTS, History
from ctr_helpers.data.text import TEXT_ARRAYS, TextModel
from ctr_helpers.data.times import spell_times, time_kinds, with_clock
from ctr_helpers.data.values import column_text, lower_case
from ctr_helpers.errors import InputError
from ctr_helpers.predictor import store
from ctr_helpers.predictor.baseline import Baseline
from ctr_helpers.predictor.explain import shap_values
from ctr_helpers.predictor.quick import QuickEncoder
from ctr_helpers.training import Estimator

if TYPE_CHECKING:
    import shap

    from ctr_helpers.predictor.report import Report

Rows: TypeAlias = pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]  # a mapping is one row
BACKGROUND_ROWS = 24
QUICK_ROWS = 5000
HISTORY_ARRAYS = ("periods", "cells", "totals", "overall")
NUMBERS = ("floating", "integer", "mixed-integer-float")


@dataclass(eq=False, repr=False)
class Predictor:
    schema: Schema
    fields: dict[str, Field]
    estimator: Estimator
    past: dict[str, History]
    sample: pd.DataFrame  # random training rows, without labels, that stand for "a typical impression"
    simulated: bool = False
    report: "Report | None" = None  # a loaded model has it as report.txt only
    texts: dict[str, TextModel] = field(default_factory=dict)
    baseline: Baseline | None = None  # format 1 has none

    def __repr__(self) -> str:
        return f"Predictor({type(self.estimator).__name__} of {', '.join(self.columns)})"

    @cached_property
    def columns(self) -> list[str]:
        """The raw columns that it reads. Their cells may be empty."""
        return needed_columns(self.schema, self.fields)

    @cached_property
    def history_columns(self) -> list[str]:
        """Those that serve only to look history up. Rows without them are scored as strangers'."""
        direct = {name: field for name, field in self.fields.items() if field.part not in ALL_PARTS}
        return [name for name in self.columns if name not in needed_columns(self.schema, direct)]

    @property
    def text_columns(self) -> list[str]:
        return list(self.texts)

    def predict(self, rows: Rows) -> np.ndarray:
        """Each row's click probability. Columns are matched by name; others are ignored."""
        count = 1 if isinstance(rows, Mapping) else len(rows)
        if count == 0:
            return np.empty(0)
        is_narrow = isinstance(rows, pd.DataFrame) and np.dtype("float32") in set(rows.dtypes)
        if count <= QUICK_ROWS and not is_narrow:  # as Python's floats, those would be spelt otherwise
            cells = self._cells(rows)
            try:
                encoded = self._quick.encode(cells, count)
            except (ValueError, OverflowError):
                pass  # the full reading below names the row at fault
            else:
                return expit(self.estimator.logits(encoded).astype(float))
        return self.estimator.predict_proba(self.features(rows))[:, 1]

    def features(self, rows: Rows) -> pd.DataFrame:
        return self.derived(self.readable(self.series(rows)))

    def derived(self, readable: pd.DataFrame) -> pd.DataFrame:
        return derive(readable, self.schema, self.fields, self.past, self.texts)

    def readable(self, columns: Mapping[str, pd.Series]) -> pd.DataFrame:
        """Raw columns as `derive` takes them: categorical text, or floats where they are numbers already."""
        frame = {}
        for name, column in columns.items():
            described = self.schema.columns[name]
            if described.kind == "numeric" and not described.unit and infer_dtype(column) in NUMBERS:
                frame[name] = column.to_numpy(float, na_value=np.nan)
            else:
                frame[name] = column_text(column).array
        index = next(iter(columns.values())).index  # kept for the row numbers in errors
        rows = pd.DataFrame(frame, index if isinstance(index, pd.RangeIndex) else None, copy=False)
        self.join_clock(rows)
        return rows

    def join_clock(self, rows: pd.DataFrame) -> None:
        """Put the time of day into the dates, where the log had it apart."""
        if (time := self.schema.time) and time in rows and self.schema.clock in rows:
            rows[time] = with_clock(rows[time], rows[self.schema.clock], self.schema.columns[time].format)

    def contributions(self, rows: Rows) -> pd.DataFrame:
        """Each row's SHAP value for each raw column, in log-odds, against typical training rows."""
        values = shap_values(self.estimator, self.fields, self.features(rows), self._background)
        return values.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else values

    def explain(self, rows: Rows) -> "shap.Explanation":
        """`contributions` for shap's plots. With the base value, a row's values add up to its log-odds."""
        from ctr_helpers.evaluation.explanation import explanation_of  # which loads scipy.stats

        values, frame = self.contributions(rows), self.readable(self.series(rows))
        numeric = [name for name in values if self.schema.columns[name].kind == "numeric"]
        inputs = frame[values.columns].assign(**{name: amounts(frame, self.schema, name) for name in numeric})
        return explanation_of(
            values.to_numpy(), self.estimator.decision_function(self._background).mean(), inputs
        )

    def typical(self, columns: Sequence[str], limit: int = 10_000) -> pd.DataFrame:
        """Combinations of `columns` in a sample of training rows, commonest first; `weight` sums to 1."""
        rows = self.sample[[require_column(name, self.sample) for name in columns]].astype("str")
        if rows.columns.empty:
            return pd.DataFrame({"weight": [1.0]})
        if (time := self.schema.time) and time in rows:
            rows[time] = self._typical_times(time)
        for name in [name for name in rows if self.schema.columns[name].caseless]:
            rows[name] = lower_case(self.sample[name]).astype("str")
        counts = rows.groupby(list(rows), dropna=False, sort=False).size().nlargest(limit)
        return counts.index.to_frame(index=False).assign(weight=counts.to_numpy() / counts.sum())

    def _typical_times(self, time: str) -> pd.Series:
        """The sample's hours, whole weeks after the log, so that all of the history counts."""
        times, week = row_times(self.sample, self.schema, time), np.timedelta64(7, "D")
        later = (times + week * (np.ptp(times) // week + 2)).astype("datetime64[h]")
        column = self.schema.columns[time]
        return spell_times(later.astype("datetime64[s]"), column.format, column.times)

    @cached_property
    def _background(self) -> pd.DataFrame:
        return self.features(self.sample.head(BACKGROUND_ROWS))

    @cached_property
    def _quick(self) -> QuickEncoder:
        return QuickEncoder(self)

    def positions(self, names: Iterable[Any]) -> dict[str, int | None]:
        """Where each of `columns` stands among `names`."""
        found = _positions(tuple(self.columns), tuple(names))
        lacking = [name for name, at in found.items() if at is None]
        if missing := [name for name in lacking if name not in self.history_columns]:
            tables = sorted({self.schema.columns[name].table for name in missing} - {""})
            hint = "".join(f" Pass the {role} table with --{role}s." for role in tables)
            raise InputError(f"the rows lack the column(s) {', '.join(map(repr, missing))}.{hint}")
        if ids := [name for name in lacking if name not in (self.schema.time, self.schema.clock)]:
            note = f"the rows lack {', '.join(map(repr, ids))}, so they are scored as new, without history."
            warnings.warn(note, InputWarning, stacklevel=4)
        return found

    def _cells(self, rows: Rows) -> dict[str, list[Any]]:
        if isinstance(rows, pd.DataFrame):
            found, table = self.positions(rows.columns), rows.to_numpy(object)
            return {
                name: [None] * len(rows) if at is None else table[:, at].tolist()
                for name, at in found.items()
            }
        records = [rows] if isinstance(rows, Mapping) else rows
        if not all(isinstance(row, Mapping) for row in records):
            raise InputError("rows must be a DataFrame, a dict for one row, or a list of such dicts.")
        cells: dict[str, list[Any]] = {name: [] for name in self.columns}
        keys, found = None, {}
        for row in records:  # each by its own keys, so that one row's slip is not taken for an empty cell
            if tuple(row) != keys:
                keys = tuple(row)
                found = self.positions(keys)
            values = list(row.values())
            for name, at in found.items():
                cells[name].append(None if at is None else values[at])
        if isinstance(rows, Mapping):
            self._refuse_columns(cells)
        return cells

    def _refuse_columns(self, cells: dict[str, list[Any]]) -> None:
        """A dict of columns would be read as one row of lists."""
        if all(isinstance(own[0], list | np.ndarray | pd.Series) for own in cells.values()) and any(
            self.schema.columns[name].kind != "list" for name in cells
        ):
            raise InputError("a dict is one row. For several, pass a list of dicts or a DataFrame.")

    def series(self, rows: Rows) -> dict[str, pd.Series]:
        if not isinstance(rows, pd.DataFrame):
            return {name: pd.Series(cells, dtype=object) for name, cells in self._cells(rows).items()}
        nothing = pd.Series(None, rows.index, object)
        return {
            name: nothing if at is None else rows.iloc[:, at]
            for name, at in self.positions(rows.columns).items()
        }

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that decides the scores. Saving and loading keep it."""
        with TemporaryDirectory() as folder:
            self._write(Path(folder))
            return store.digest(Path(folder))

    def save(self, folder: str | Path) -> None:
        """Write the model, replacing an earlier one. Anything else at that path is refused."""
        with store.writing(folder) as content:
            self._write(content)
            if self.report:
                (content / "report.txt").write_text(f"{self.report}\n", encoding="utf-8")

    def _write(self, content: Path) -> None:
        description = {
            "schema": self.schema.model_dump(mode="json"),
            "fields": self.fields,
            "simulated": self.simulated,
            "sample": self.sample.astype(object).where(self.sample.notna(), None).to_dict("list"),
            "history": {source: history.ids.tolist() for source, history in self.past.items()},
            "hashed": [source for source, history in self.past.items() if history.is_hashed],
            "texts": {source: text.embedder for source, text in self.texts.items()},
            "baseline": self.baseline and self.baseline.model_dump(),
        }
        (content / "predictor.json").write_text(json.dumps(description))
        for kind, parts, names in (("history", self.past, HISTORY_ARRAYS), ("text", self.texts, TEXT_ARRAYS)):
            for number, part in enumerate(parts.values()):
                arrays = {name: np.ascontiguousarray(getattr(part, name)) for name in names}
                (content / f"{kind}-{number}.safetensors").write_bytes(save(arrays))
        self.estimator.save(content / "estimator")


@lru_cache(256)
def _positions(wanted: tuple[str, ...], given: tuple[Any, ...]) -> dict[str, int | None]:
    names = [str(name).strip() for name in given]
    found = {name: find_column(name, names) for name in wanted}
    return {name: None if own is None else names.index(own) for name, own in found.items()}


def load_model(folder: str | Path) -> Predictor:
    """Open a model that `fit_log` or `ctr-study fit` saved. No code in the folder is run."""
    content = store.content_of(folder)
    description = json.loads((content / "predictor.json").read_bytes())
    past = {
        source: History(
            pd.Index(ids, dtype=object),
            **load_file(content / f"history-{number}.safetensors"),
            is_hashed=source in description.get("hashed", ()),
        )
        for number, (source, ids) in enumerate(description["history"].items())
    }
    texts = {
        source: TextModel(embedder, **load_file(content / f"text-{number}.safetensors"))
        for number, (source, embedder) in enumerate(description.get("texts", {}).items())
    }
    schema = Schema.model_validate(description["schema"])
    sample = pd.DataFrame(description["sample"], dtype="str").astype("category")
    for name, column in schema.columns.items():
        if column.kind == "time" and not column.times and name in sample:  # format 1 did not record them
            with suppress(InputError):  # a mix that it let through stays unchecked
                column.times = time_kinds(sample[name], column.format)
    model = Predictor(
        schema,
        {name: Field(*field) for name, field in description["fields"].items()},
        Estimator.load(content / "estimator"),
        past,
        sample,
        description["simulated"],
        texts=texts,
        baseline=Baseline(**description["baseline"]) if description.get("baseline") else None,
    )
    model.fingerprint = content.name
    return model
