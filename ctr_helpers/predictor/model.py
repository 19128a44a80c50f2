"""A fitted model together with all that turns raw rows into its fields."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save

from ctr_helpers.data import Schema, find_column, require_column
from ctr_helpers.data.features import Field, derive, needed_columns, row_times
from ctr_helpers.data.history import History
from ctr_helpers.data.parse import DAY_NUMBER
from ctr_helpers.data.tables import column_text
from ctr_helpers.errors import InputError
from ctr_helpers.predictor import store
from ctr_helpers.predictor.explain import shap_values
from ctr_helpers.predictor.holdout import Report
from ctr_helpers.training import Estimator

BACKGROUND_ROWS = 24
HISTORY_ARRAYS = ("periods", "cells", "totals", "overall")


@dataclass(eq=False, repr=False)
class Predictor:
    schema: Schema
    fields: dict[str, Field]
    estimator: Estimator
    past: dict[str, History]
    sample: pd.DataFrame  # random training rows, without labels, that stand for "a typical impression"
    simulated: bool = False
    report: Report | None = None  # a loaded model has it as report.txt only

    @property
    def columns(self) -> list[str]:
        """The raw columns that rows must have. Their cells may be empty."""
        return needed_columns(self.schema, self.fields)

    def features(self, rows: pd.DataFrame) -> pd.DataFrame:
        names = [str(name).strip() for name in rows.columns]
        found = {name: find_column(name, names) for name in self.columns}
        if missing := [name for name in found if found[name] is None]:
            tables = sorted({self.schema.columns[name].table for name in missing} - {""})
            hint = "".join(f" Pass the {role} table with --{role}s." for role in tables)
            raise InputError(f"the rows lack the column(s) {', '.join(map(repr, missing))}.{hint}")
        frame = {}
        for name, own in found.items():
            column, learned = rows.iloc[:, names.index(str(own))], self.schema.columns[name]
            if learned.kind == "numeric" and column.dtype.kind in "iuf":
                frame[name] = column.to_numpy(float, na_value=np.nan)
            else:
                frame[name] = column_text(column).array
        index = rows.index if isinstance(rows.index, pd.RangeIndex) else None  # for row numbers in errors
        return derive(pd.DataFrame(frame, index, copy=False), self.schema, self.fields, self.past)

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        """Each row's click probability. Columns are matched by name; others are ignored."""
        return self.estimator.predict_proba(self.features(rows))[:, 1]

    def explain(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Each row's SHAP value for each raw column, in log-odds, against typical training rows."""
        background = self.features(self.sample.head(BACKGROUND_ROWS))
        return shap_values(self.estimator, self.fields, self.features(rows), background).set_axis(rows.index)

    def typical(self, columns: Sequence[str], limit: int = 10_000) -> pd.DataFrame:
        """Combinations of `columns` in a sample of training rows, commonest first; `weight` sums to 1."""
        rows = self.sample[[require_column(name, self.sample) for name in columns]].astype("str")
        if rows.columns.empty:
            return pd.DataFrame({"weight": [1.0]})
        if (time := self.schema.time) and time in rows:
            rows[time] = self._typical_times(time)
        counts = rows.groupby(list(rows), dropna=False, sort=False).size().nlargest(limit)
        return counts.index.to_frame(index=False).assign(weight=counts.to_numpy() / counts.sum())

    def _typical_times(self, time: str) -> pd.Series:
        """The sample's hours, whole weeks after the log, so that all of the history counts."""
        times, week = row_times(self.sample, self.schema, time), np.timedelta64(7, "D")
        later = (times + week * (np.ptp(times) // week + 2)).astype("datetime64[h]")
        if self.schema.columns[time].format == DAY_NUMBER:
            return pd.Series(later.astype("datetime64[D]").astype(np.int64)).astype("str")
        return pd.Series(later.astype("datetime64[s]")).dt.strftime("%Y-%m-%d %H:%M:%S")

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
        }
        (content / "predictor.json").write_text(json.dumps(description))
        for number, history in enumerate(self.past.values()):
            arrays = {name: np.ascontiguousarray(getattr(history, name)) for name in HISTORY_ARRAYS}
            (content / f"history-{number}.safetensors").write_bytes(save(arrays))
        self.estimator.save(content / "estimator")


def load_model(folder: str | Path) -> Predictor:
    """Open a model that `fit_log` or `ctr-study fit` saved. No code in the folder is run."""
    content = store.content_of(folder)
    description = json.loads((content / "predictor.json").read_bytes())
    past = {
        source: History(pd.Index(ids, dtype="str"), **load_file(content / f"history-{number}.safetensors"))
        for number, (source, ids) in enumerate(description["history"].items())
    }
    model = Predictor(
        Schema.model_validate(description["schema"]),
        {name: Field(*field) for name, field in description["fields"].items()},
        Estimator.load(content / "estimator"),
        past,
        pd.DataFrame(description["sample"], dtype="str").astype("category"),
        description["simulated"],
    )
    model.fingerprint = content.name
    return model
