"""Figures that compare click models."""

import math
from collections.abc import Mapping

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from ctr_helpers.report.style import GREY, MARKERS, forest, legend_below, panels, styled
from ctr_helpers.study.settings import RECIPE_TITLES


@styled
def interval_figure(
    table: pd.DataFrame, value: str, label: str = "model", hue: str | None = None, zero: bool = False
) -> Figure:
    """One panel of estimates with intervals for each log, on one scale, with any published figures."""
    logs = list(table.groupby("log", sort=False))
    columns = {1: 1, 2: 1, 4: 2}.get(len(logs), 3)
    rows = math.ceil(len(logs) / columns)
    lines = table[label].nunique() * (0.5 + 0.5 * table[hue].nunique() if hue else 1)
    same_labels = len({tuple(part[label]) for _, part in logs}) == 1
    height = rows * (0.6 + 0.17 * lines) + 0.6
    figure, all_axes = panels(columns, rows, height=height, sharex=True, sharey=same_labels)
    for axes, (name, part) in zip(all_axes, logs, strict=False):
        forest(axes, part, label, value, hue)
        axes.set(title=name, xlabel="")
        axes.tick_params(labelbottom=True)
        axes.locator_params("x", nbins=5 if columns < 3 else 4)
        if zero:
            axes.axvline(0, color=GREY, linewidth=0.8)
        if f"paper {value}" in part and part[f"paper {value}"].notna().any():
            theirs = part.drop_duplicates(label)[f"paper {value}"]
            axes.plot(theirs, range(len(theirs)), "x", color="k", label="published")
    for axes in all_axes[len(logs) :]:
        axes.remove()
    for axes in all_axes[: len(logs)][-columns:]:
        axes.set_xlabel(f"{value} (95% interval)")
    legend_below(figure, 2 if columns == 1 else 4)
    return figure


def grid_figure(gains: pd.DataFrame) -> Figure:
    titles = gains["log"] + ", " + gains["recipe"].map(RECIPE_TITLES)
    return interval_figure(gains.assign(log=titles), "gain in %", hue="attention", zero=True)


def paired_gains_figure(gains: pd.DataFrame) -> Figure:
    """Each row's label says what its model is compared with."""
    labels = gains["model"] + " − " + gains["over"].replace("Logistic regression", "logistic")
    return interval_figure(gains.assign(model=labels), "AUC gain", zero=True)


@styled
def curve_figure(curve: pd.DataFrame) -> Figure:
    figure, all_axes = panels(2, height=2.3, sharey=True)
    for axes, name in zip(all_axes, ["attention's gain", "networks' gain over logistic"], strict=True):
        errors = [curve[name] - curve[f"{name} low"], curve[f"{name} high"] - curve[name]]
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.errorbar(curve["rows"], curve[name], errors, marker="o")
        axes.set(title=name, xscale="log", xlabel=f"rows of {curve['log'].iloc[0]} (log scale)")
        axes.set_xticks(curve["rows"], [f"{rows:,}" for rows in curve["rows"]])
        axes.minorticks_off()
    all_axes[0].set_ylabel("AUC gain (95% interval)")
    return figure


@styled
def attention_figure(maps: Mapping[str, pd.DataFrame]) -> Figure:
    """Attention as a multiple of the even share. The scale is fixed, so a blank map means no preference."""
    rows, fields = math.ceil(len(maps) / 2), len(next(iter(maps.values())))
    figure, all_axes = panels(2, rows, height=1.2 + rows * max(1.3, 0.12 * fields), sharex=True, sharey=True)
    for axes, (title, weights) in zip(all_axes, maps.items(), strict=False):
        multiples = weights * fields
        image = axes.imshow(multiples, sns.color_palette("vlag", as_cmap=True), vmin=0, vmax=2, aspect="auto")
        axes.set_xticks(range(fields), weights.columns)
        axes.set_yticks(range(fields), weights.index, fontsize="small")
        axes.set_title(f"{title}: {multiples.min(axis=None):.2f} to {multiples.max(axis=None):.2f}")
    for axes in all_axes:
        axes.grid(False)
        axes.tick_params("x", labelrotation=90, labelsize="small")  # a spare panel shows its column's labels
        axes.set_frame_on(bool(axes.images))
    figure.supxlabel("field attended to")
    figure.supylabel("attending field")
    figure.colorbar(image, ax=all_axes, shrink=0.5, extend="max", label="mean attention ÷ even share")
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
