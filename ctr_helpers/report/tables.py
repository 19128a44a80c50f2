"""A tidy table as CSV for machines, and as LaTeX and HTML for readers.

For readers, the columns `X low`, `X high` and `X sd` fold into `X`, as "0.68 ± 0.01 [0.66, 0.70]".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.files import atomic_path, write_csv
from ctr_helpers.report.latex import latex_table

SIMULATED = "Simulated data. "
DECIMALS = ((1000, 0), (100, 1), (10, 2), (1.5, 3))  # for a column whose largest number reaches this size


@dataclass(frozen=True, repr=False)
class Table:
    frame: pd.DataFrame
    caption: str
    simulated: bool = False
    decimals: int | None = None  # for all numbers but p; by default each column's size decides

    @property
    def title(self) -> str:
        return SIMULATED + self.caption if self.simulated else self.caption

    def readable(self) -> pd.DataFrame:
        """Text, with each column rounded as a whole."""
        frame, text = self.frame, {}
        for name in frame.columns:
            stem, _, part = name.rpartition(" ")
            if stem in frame and (part == "sd" or part in ("low", "high") and _has_interval(frame, stem)):
                continue
            text[name] = _column(frame, name, self.decimals)
        return pd.DataFrame(text, dtype=object)

    def latex(self) -> str:
        return latex_table(self.readable(), self.title)

    def html(self) -> str:
        """The classes keep a pair of prices from being typeset as a formula, and let sentences wrap."""
        markup = self.readable().to_html(index=False, border=0, classes="tex2jax_ignore mathjax_ignore")
        return re.sub(r"<td>(?=[^<]{41})", '<td class="words">', markup)

    def save(self, stem: Path) -> None:
        marked = self.frame.assign(simulated=True) if self.simulated else self.frame
        write_csv(marked, stem.with_name(f"{stem.name}.csv"))
        with atomic_path(stem.with_name(f"{stem.name}.tex")) as path:
            path.write_text(self.latex(), encoding="utf-8")

    def _repr_html_(self) -> str:
        return f"<p><b>{escape(self.title)}</b></p>\n{self.html()}"

    def __repr__(self) -> str:
        return f"{self.title}\n{self.readable().to_csv(sep='|', index=False)}"


def tidy(data: Any) -> pd.DataFrame:
    """Any frame or series with one distinct name a column. An index is kept unless it only counts rows."""
    frame = pd.DataFrame(data)
    if any(name is not None for name in frame.index.names) or frame.index.inferred_type != "integer":
        repeats_columns = all(name in frame.columns for name in frame.index.names)
        frame = frame.reset_index(drop=repeats_columns, allow_duplicates=True)
    names: list[str] = []
    for column in frame.columns:
        name = " ".join(map(str, column if isinstance(column, tuple) else [column])).strip()
        while name in names:
            name += "'"
        names.append(name)
    return frame.set_axis(names, axis=1).reset_index(drop=True)


def read_table_csv(path: Path, text: Sequence[str] = ()) -> pd.DataFrame:
    """A saved table, without its guards against formulas. `text` names columns that may look like numbers."""
    options = {"keep_default_na": False, "na_values": [""], "dtype_backend": "numpy_nullable"}
    frame = pd.read_csv(path, dtype=dict.fromkeys(text, str), **options)
    return frame.replace(r"^'(?=[-=+@\t\r])", "", regex=True)


def _has_interval(frame: pd.DataFrame, name: str) -> bool:
    return f"{name} low" in frame and f"{name} high" in frame


def _column(frame: pd.DataFrame, name: str, decimals: int | None) -> pd.Series:
    spec = _format(name, frame[name], decimals)

    def spelt(column: str) -> pd.Series:
        return pd.Series([_spell(value, spec) for value in frame[column]], dtype=object)

    text = spelt(name)
    if name.split()[-1:] == ["p"]:
        text = text.replace("0.0000", "<0.0001")
    if f"{name} sd" in frame:
        sd = spelt(f"{name} sd")
        text += (" ± " + sd).where(sd != "", "")
    if _has_interval(frame, name):
        low, high = spelt(f"{name} low"), spelt(f"{name} high")
        text += (" [" + low + ", " + high + "]").where(low != "", "")
    return text


def _format(name: str, column: pd.Series, decimals: int | None) -> str:
    floats = [float(value) for value in column if isinstance(value, float | np.floating)]
    sizes = [abs(value) for value in floats if np.isfinite(value)]
    largest = max(sizes, default=0)
    if name.split()[-1:] == ["p"]:
        return ".4f"
    if "%" in name:
        return ",.2f"
    if largest > 1 and all(size % 1 == 0 for size in sizes):
        return ",.0f"
    if decimals is not None:
        return f",.{decimals}f"
    for size, places in DECIMALS:
        if largest >= size:
            return f",.{places}f"
    return ".1e" if 0 < largest < 1e-4 and "gain" not in name else ".4f"


def _spell(value: Any, spec: str) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if isinstance(value, float | np.floating):
        return format(value, "z" + spec)  # z: never "-0.00"
    return str(value)
