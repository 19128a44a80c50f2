"""One colour-blind-safe look for every figure, which gives way to the user's own matplotlib settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ctr_helpers.files import atomic_path

COLUMN, PAGE = 3.5, 7.0  # inches
FONT_SIZE = 8
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000"]  # Okabe and Ito
GREY = "#666666"
MARKERS = "os^Dv<>"
STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#cccccc",
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.labelsize": "medium",
    "font.size": FONT_SIZE,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "xtick.bottom": False,
    "ytick.left": False,
}
_style_in_use = False


def use_style() -> None:
    """Apply the look once, to the settings that the user has not changed. Later changes all count."""
    global _style_in_use
    matplotlib.rcParams.update(_missing_style())
    _style_in_use = True


def _missing_style() -> dict[Any, Any]:
    if _style_in_use:
        return {}
    return {key: STYLE[key] for key in STYLE if matplotlib.rcParams[key] == matplotlib.rcParamsDefault[key]}


def styled(draw: Callable[..., Figure]) -> Callable[..., Figure]:
    """Wrap each function that draws. A $ in a user's column name stays text."""

    @wraps(draw)
    def drawing(*args: Any, **kwargs: Any) -> Figure:
        with matplotlib.rc_context(_missing_style() | {"text.parse_math": False}):
            figure = draw(*args, **kwargs)
            for axes in figure.axes:  # ticks take their font when they are first asked for
                axes.get_xticklabels()
                axes.get_yticklabels()
                _wrap_label(axes)
        return figure

    return drawing


def _wrap_label(axes: Axes) -> None:
    """Break an x label that a narrow figure or a large font would cut off."""
    label = axes.xaxis.label
    if "\n" not in label.get_text() and label.get_window_extent().width > axes.bbox.width:
        label.set_text(fill(label.get_text(), round(0.65 * len(label.get_text())), break_long_words=False))


def figure_size(width: float, height: float) -> tuple[float, float]:
    """The user's width, if `figure.figsize` is set, and a height that grows with the font."""
    if matplotlib.rcParams["figure.figsize"] != matplotlib.rcParamsDefault["figure.figsize"]:
        width = matplotlib.rcParams["figure.figsize"][0]
    return width, height * matplotlib.rcParams["font.size"] / FONT_SIZE


def panels(columns: int = 1, rows: int = 1, height: float = 2.4, **share: Any) -> tuple[Figure, list[Axes]]:
    """A figure one column wide, or a page wide for panels side by side, and its axes in reading order."""
    figure = Figure(figure_size(COLUMN if columns == 1 else PAGE, height), layout="constrained")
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
    for count in range(columns if entries else 0, 0, -1):  # as many columns as the width allows
        legend = figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=count)
        if count == 1 or legend.get_window_extent().width <= figure.bbox.width:
            return
        legend.remove()


def save_figure(figure: Figure, stem: Path, simulated: bool) -> None:
    if simulated and not figure.get_suptitle().startswith("SIMULATED"):
        title = "\n".join(filter(None, ["SIMULATED DATA", figure.get_suptitle()]))
        family = figure.axes[0].title.get_fontfamily() if figure.axes else None
        height = {} if figure.get_constrained_layout() else {"y": 1, "va": "bottom"}
        figure.suptitle(title, size=FONT_SIZE, family=family, color=COLOURS[1], weight="bold", **height)
    crop = None if figure.get_constrained_layout() else "tight"
    layout = figure.get_layout_engine()
    for suffix, metadata in ((".png", {"Software": None}), (".pdf", {"CreationDate": None})):
        with (
            atomic_path(stem.with_name(stem.name + suffix)) as path,
            matplotlib.rc_context({"pdf.fonttype": 42}),
        ):
            figure.savefig(path, dpi=200, metadata=metadata, bbox_inches=crop)
        figure.set_layout_engine("none")  # laid out once is enough
    figure.set_layout_engine(layout)


@dataclass(frozen=True, repr=False)
class Picture:
    """A saved figure, which a notebook shows with its caption."""

    figure: Figure
    path: Path
    caption: str

    def __repr__(self) -> str:
        return self.caption

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        return self.path.read_bytes(), {"width": round(110 * self.figure.get_figwidth()), "alt": self.caption}
