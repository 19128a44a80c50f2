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
PAGE_WIDTH, PAGE_LINES = 100, 60  # in LaTeX's smallest characters and lines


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
        """Needs no package. Cells wrap to the page's width, and a long table continues in further floats."""
        text = self.readable()
        widths = _widths(text)
        columns = "".join(rf"p{{{width / PAGE_WIDTH:.3f}\linewidth}}" for width in widths)
        page = np.ceil(text.map(len).to_numpy(float) / widths).max(axis=1).cumsum() // PAGE_LINES
        lines = []
        for number in np.unique([0, *page]):
            caption = rf"\caption{{{_tex(self.title)}{' (continued)' * bool(number)}}}"
            header, *rows = (
                " & ".join(rf"\raggedright\hspace{{0pt}}{_tex(cell)}" for cell in cells) + r" \tabularnewline"
                for cells in [text.columns, *text.to_numpy()[page == number]]
            )
            lines += [r"\begin{table}[htbp]", r"\centering\tiny\setlength{\tabcolsep}{2pt}", caption]
            lines += [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
            lines += [r"\end{tabular}", r"\end{table}", ""]
        return "\n".join(lines)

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


def _widths(text: pd.DataFrame) -> np.ndarray:
    """In characters: each column's longest word, and an even part of what its longest cell needs beyond."""
    cells = [[name, *text[name]] for name in text]
    least = np.array([1 + max(map(len, " ".join(column).split() or [""])) for column in cells])
    wanted = np.array([1 + max(map(len, column)) for column in cells]) - least
    room = PAGE_WIDTH - 1.2 * len(cells)  # less the gaps
    widths = least + wanted * np.clip((room - least.sum()) / max(wanted.sum(), 1), 0, 1)
    return widths * min(1, room / widths.sum())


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
    return unicode_to_latex(plain, unknown_char_warning=False).replace("|", r"{\textbar}")
