"""Figures of notebook 06."""

import pandas as pd
from matplotlib.figure import Figure

from ctr_helpers.report.style import COLOURS, GREY, forest, panels, styled


def _rows(table: pd.DataFrame, columns: int) -> tuple[Figure, list]:
    return panels(columns, height=0.7 + 0.19 * len(table), sharey=True)


@styled
def accuracy_figure(table: pd.DataFrame, metrics: tuple[str, ...]) -> Figure:
    """One panel a metric. The dashed line is the first row's value: chance."""
    figure, all_axes = _rows(table, len(metrics))
    for axes, metric in zip(all_axes, metrics, strict=True):
        axes.axvline(table[metric].iloc[0], color=GREY, linestyle="--", linewidth=0.8)
        forest(axes, table, "method", metric)
        axes.set_xlabel(f"{metric}\n(95% interval)")
        axes.locator_params("x", nbins=4)
    return figure


@styled
def variety_figure(table: pd.DataFrame) -> Figure:
    figure, (within, across) = _rows(table, 2)
    forest(within, table, "method", "categories in five")
    across.barh(range(len(table)), table["exposure balance"], height=0.55, color=COLOURS[0])
    across.set(xlim=(0, 1), xlabel="exposure balance (1 is even)")
    return figure


@styled
def wording_figure(table: pd.DataFrame) -> Figure:
    """The dashed lines are a pick at random."""
    figure, all_axes = _rows(table.iloc[1:], 2)
    for axes, metric in zip(all_axes, ("clicks gained %", "clear pairs won %"), strict=True):
        axes.axvline(table[metric].iloc[0], color=GREY, linestyle="--", linewidth=0.8)
        forest(axes, table.iloc[1:], "pick", metric)
    return figure
