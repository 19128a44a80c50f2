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
from pylatexenc.latexencode import unicode_to_latex

from ctr_helpers.files import atomic_path, write_csv

SIMULATED = "Simulated data. "
NEEDS_A_PACKAGE = re.compile("[^ -~¡-ª¬-º¼-žα-ω–—‘’“”•…€™−≤≥≈]|[ÐðÞþĄąĘęĮįŲųĐđĦħĸĿŀŉŊŋŦŧ]")
WRAP = 40  # LaTeX wraps columns of longer text


@dataclass(frozen=True, repr=False)
class Table:
    frame: pd.DataFrame
    caption: str
    simulated: bool

    @property
    def title(self) -> str:
        return SIMULATED * self.simulated + self.caption

    def readable(self) -> pd.DataFrame:
        text = self.frame.astype(object).map(_spell)
        for name in self.frame.columns:
            if name.split()[-1:] == ["p"]:
                text[name] = text[name].replace("0.0000", "<0.0001")
            sd, low, high = (f"{name} {part}" for part in ("sd", "low", "high"))
            if sd in text:
                text[name] += (" ± " + text[sd]).where(text.pop(sd) != "", "")
            if low in text and high in text:
                text[name] += (" [" + text[low] + ", " + text.pop(high) + "]").where(text.pop(low) != "", "")
        return text

    def latex(self) -> str:
        """Needs no package."""
        text = self.readable()
        wide = [len(text) > 0 and text[name].map(len).max() > WRAP for name in text]
        columns = "".join(rf"p{{{0.6 / max(2, sum(wide)):.2f}\linewidth}}" if long else "l" for long in wide)
        header, *rows = (
            # The braces keep a leading [ or * from joining the line break before it.
            "{}" + " & ".join(map(_tex, cells)) + r" \\"
            for cells in [text.columns, *text.to_numpy()]
        )
        opening = [r"\begin{table}[htbp]", r"\centering\scriptsize", rf"\caption{{{_tex(self.title)}}}"]
        body = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
        return "\n".join([*opening, *body, r"\end{tabular}", r"\end{table}", ""])

    def save(self, stem: Path) -> None:
        marked = self.frame.assign(simulated=True) if self.simulated else self.frame
        write_csv(marked, stem.with_name(f"{stem.name}.csv"))
        with atomic_path(stem.with_name(f"{stem.name}.tex")) as path:
            path.write_text(self.latex(), encoding="utf-8")

    def _repr_html_(self) -> str:
        table = self.readable().to_html(index=False, border=0, classes="tex2jax_ignore mathjax_ignore")
        return f"<p><b>{escape(self.title)}</b></p>\n{table}"

    def __repr__(self) -> str:
        return f"{self.title}\n{self.readable().to_csv(sep='|', index=False)}"


def read_table_csv(path: Path, text: Sequence[str] = ()) -> pd.DataFrame:
    """A saved table, without its guards against formulas. `text` names columns that may look like numbers."""
    options = {"keep_default_na": False, "na_values": [""], "dtype_backend": "numpy_nullable"}
    frame = pd.read_csv(path, dtype=dict.fromkeys(text, str), **options)
    return frame.replace(r"^'(?=[-=+@\t\r])", "", regex=True)


def _spell(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if np.ndim(value) == 0 and pd.isna(value):
        return ""
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if isinstance(value, float | np.floating):
        return f"{value:.4f}" if abs(float(value)) < 10 else f"{value:,.2f}".removesuffix(".00")
    return str(value)


def _tex(text: Any) -> str:
    plain = NEEDS_A_PACKAGE.sub(lambda found: f"<U+{ord(found[0]):04X}>", " ".join(str(text).split()))
    return unicode_to_latex(plain).replace("|", r"{\textbar}")
