"""One colour-blind-safe look for every figure, legible at a journal column's width."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ctr_helpers.files import atomic_path

COLUMN, PAGE = 3.5, 7.0  # inches
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000"]  # Okabe and Ito
GREY = "#666666"
MARKERS = "os^Dv<>"
STYLE: dict[Any, Any] = sns.axes_style("whitegrid") | {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": "#e8e8e8",
    "font.family": "DejaVu Sans",
    "font.size": 8,
    "axes.titlesize": 8.5,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a $ in a user's column name is text
}
# Wrap each function that draws in @styled: it leaves the user's own matplotlib settings alone.
styled = lambda draw: matplotlib.rc_context(STYLE)(draw)  # noqa: E731


def panels(columns: int = 1, rows: int = 1, height: float = 2.4, **share: Any) -> tuple[Figure, list[Axes]]:
    """A figure one column wide, or a page wide for panels side by side, and its axes in reading order."""
    figure = Figure((COLUMN if columns == 1 else PAGE, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **share).flat)


def forest(axes: Axes, table: pd.DataFrame, label: str, value: str, hue: str | None = None) -> None:
    """One row for each `label`: a dot at `value`, and a bar from `value low` to `value high`."""
    labels = list(dict.fromkeys(table[label]))
    groups: Sequence[Any] = list(table.groupby(hue, sort=False)) if hue else [(None, table)]
    shifts = np.linspace(-0.4, 0.4, len(groups) + 2)[1:-1]
    for index, (name, part) in enumerate(groups):
        y, colour = part[label].map(labels.index).astype(float) + shifts[index], COLOURS[index % len(COLOURS)]
        axes.hlines(y, part[f"{value} low"], part[f"{value} high"], color=colour)
        axes.plot(part[value], y, MARKERS[index % len(MARKERS)], color=colour, label=name)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel=f"{value} (95% interval)")
    axes.locator_params("x", nbins=5)


def legend_below(figure: Figure, columns: int = 3) -> None:
    """One legend for all panels, where it covers no data."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


@styled
def save_figure(figure: Figure, stem: Path, simulated: bool) -> None:
    if simulated:
        title = "\n".join(filter(None, ["SIMULATED DATA", figure.get_suptitle()]))
        figure.suptitle(title, fontsize=8, color=COLOURS[1], weight="bold")
    for suffix, metadata in ((".png", {"Software": None}), (".pdf", {"CreationDate": None})):
        with atomic_path(stem.with_name(stem.name + suffix)) as path:
            figure.savefig(path, dpi=200, metadata=metadata)
        figure.set_layout_engine("none")  # laid out once is enough
