"""Figures that compare click models."""

from collections.abc import Mapping

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from ctr_helpers.report.style import COLOURS, GREY, MARKERS, forest, legend_below, panels, styled


@styled
def interval_figure(
    table: pd.DataFrame, value: str, label: str = "model", hue: str | None = None, zero: bool = False
) -> Figure:
    """One panel of estimates with intervals for each log, and the published figure where there is one."""
    logs = list(table.groupby("log", sort=False))
    columns = 1 if len(logs) < 3 else 3
    rows = -(-len(logs) // columns)
    lines = table[label].nunique() * (1 + 0.4 * (table[hue].nunique() - 1) if hue else 1)
    same_labels = len({tuple(part[label]) for _, part in logs}) == 1
    figure, all_axes = panels(columns, rows, height=rows * (0.9 + 0.17 * lines) + 0.3, sharey=same_labels)
    for axes, (name, part) in zip(all_axes, logs, strict=False):
        forest(axes, part, label, value, hue)
        axes.set_title(name)
        axes.locator_params("x", nbins=4 if columns == 1 else 3)
        if zero:
            axes.axvline(0, color=GREY, linewidth=0.8)
        if f"paper {value}" in part and part[f"paper {value}"].notna().any():
            axes.plot(part[f"paper {value}"], range(len(part)), "x", color=COLOURS[1], label="published")
    for axes in all_axes[len(logs) :]:
        axes.remove()
    legend_below(figure)
    return figure


@styled
def attention_figure(maps: Mapping[str, pd.DataFrame]) -> Figure:
    """Attention as a multiple of the even share, so that white means no preference."""
    ratios = {title: weights * len(weights) for title, weights in maps.items()}
    reach = max(0.05, *(abs(ratio.to_numpy() - 1).max() for ratio in ratios.values()))
    rows, fields = -(-len(maps) // 2), len(next(iter(maps.values())))
    figure, all_axes = panels(2, rows, height=1.4 + rows * max(2, 0.12 * fields), sharex=True, sharey=True)
    for axes, (title, ratio) in zip(all_axes, ratios.items(), strict=False):
        image = axes.imshow(
            ratio, sns.color_palette("vlag", as_cmap=True), vmin=1 - reach, vmax=1 + reach, aspect="auto"
        )
        axes.set_xticks(range(fields), ratio.columns)
        axes.set_yticks(range(fields), ratio.index, fontsize="small")
        axes.set_title(title)
    for axes in all_axes:
        axes.grid(False)
        axes.tick_params("x", labelrotation=90, labelsize="small")  # a spare panel shows its column's labels
        axes.set_frame_on(bool(axes.images))
    figure.supxlabel("field attended to")
    figure.supylabel("attending field")
    figure.colorbar(image, ax=all_axes, shrink=0.6, label="mean attention ÷ even share").ax.set_ylim(
        max(0, 1 - reach)
    )
    return figure


@styled
def weights_figure(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=1.3 + 0.16 * len(table))
    spread = table["weight sd"].fillna(0)
    bounds = {"weight low": (table.weight - spread).clip(lower=0), "weight high": table.weight + spread}
    forest(axes, table.assign(**bounds), "model", "weight", hue="log")
    axes.set_xlabel("weight in the ensemble (± sd over seeds)")
    legend_below(figure)
    return figure


@styled
def reliability_figure(curves: pd.DataFrame) -> Figure:
    logs = list(curves.groupby("log", sort=False))
    figure, all_axes = panels(1, len(logs), height=0.5 + 2.4 * len(logs))
    for axes, (name, part) in zip(all_axes, logs, strict=True):
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8, linestyle="--", label="perfect")
        for marker, (title, curve) in zip(MARKERS, part.groupby("model", sort=False), strict=False):
            errors = [curve.observed - curve.low, curve.high - curve.observed]
            axes.errorbar(curve.predicted, curve.observed, errors, marker=marker, linewidth=0.9, label=title)
        axes.set(title=name, xlabel="predicted click rate, by decile", ylabel="observed (95% interval)")
    legend_below(figure, columns=2)
    return figure
