"""The figures of notebook 01."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from ctr_helpers.report.style import COLOURS, GREY, legend_below, panels, styled

MOST_COLUMNS = 40
LONGEST_NAME = 30


@styled
def class_balance(overview: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=1.2 + 0.35 * len(overview))
    rate = overview["click rate"]
    axes.barh(overview["log"], rate, color=COLOURS[1], label="click")
    rest = axes.barh(overview["log"], 1 - rate, left=rate, color=COLOURS[0], label="no click")
    labels = [
        f"{share:.1%} clicks in {rows:,} rows" for share, rows in zip(rate, overview["rows"], strict=True)
    ]
    for bar, label in zip(rest, labels, strict=True):
        axes.text(0.97, bar.get_center()[1], label, ha="right", va="center", color="white")
    axes.set(xlim=(0, 1), xlabel="share of rows")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    axes.grid(False)
    legend_below(figure)
    return figure


@styled
def cardinalities(columns: pd.DataFrame) -> Figure:
    logs = list(columns.groupby("log", sort=False))
    tallest = min(max(len(table) for _, table in logs), MOST_COLUMNS)
    figure, all_axes = panels(len(logs), height=1.3 + 0.13 * tallest, sharex=True)
    for axes, (name, table) in zip(all_axes, logs, strict=True):
        table = table[~table["kind"].isin(["id", "ignore"])].nlargest(MOST_COLUMNS, "distinct values")
        colours = [COLOURS[0] if used else GREY for used in table["used"]]
        axes.barh(range(len(table)), table["distinct values"], color=colours, log=True)
        axes.set_yticks(range(len(table)), table["column"].str.slice(0, LONGEST_NAME), fontsize="small")
        axes.set(title=name, xlabel="distinct values (log scale)", ylim=(len(table) - 0.4, -0.6))
        axes.set_xlim(1, 2 * columns["distinct values"].max())
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.tick_params("x", which="minor", labelbottom=False)
        axes.grid(False, axis="y")
    handles = [
        Patch(color=COLOURS[0], label="among paper A's fields (the features parameter)"),
        Patch(color=GREY, label="only in the stack or a richer feature set"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(logs))
    return figure


@styled
def click_rate_over_time(rates: pd.DataFrame) -> Figure:
    logs = list(rates.groupby("log", sort=False))
    figure, all_axes = panels(len(logs), height=2.2)
    for axes, (name, table) in zip(all_axes, logs, strict=True):
        axes.fill_between(table["period"], table["click rate low"], table["click rate high"], alpha=0.2, lw=0)
        axes.plot(table["period"], table["click rate"], marker="o" if len(table) < 40 else "")
        axes.set(title=name, xlabel=f"{table['unit'].iloc[0]} of the log", ylabel="click rate (95% interval)")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure
