"""SHAP figures that show categories by name. The shap package's own would show their label codes."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import expit

from ctr_helpers.evaluation.attribution import Attribution
from ctr_helpers.report.style import COLOURS, GREY, legend_below, panels, styled

LONGEST = 24  # characters of a name or value


@styled
def summary(attribution: Attribution, top: int, rows: int) -> Figure:
    shown = [*attribution.models, *attribution.ranking[:top]]
    names = [name for name in attribution.importance.index if name in shown]
    figure, (axes,) = panels(height=1.4 + 0.22 * len(names))
    random = np.random.default_rng(0)
    drawn = random.permutation(len(attribution.values))[:rows]
    for row, name in enumerate(names):
        values, inputs = attribution.values[name].to_numpy()[drawn], attribution.inputs[name]
        if inputs.dtype.kind != "f":  # a category has no order, but its frequency has
            codes = pd.factorize(inputs, use_na_sentinel=False)[0]
            inputs = pd.Series(np.bincount(codes)[codes])
        density, edges = np.histogram(values, 40)
        width = np.sqrt(density / density.max())[np.digitize(values, edges[1:-1])]
        height = row + 0.4 * width * random.uniform(-1, 1, len(drawn))
        shade = inputs.rank(pct=True).fillna(0.5).to_numpy()[drawn]
        dots = axes.scatter(values, height, 2, shade, cmap="viridis", vmin=0, vmax=1, lw=0, rasterized=True)
    axes.set_yticks(range(len(names)), map(_short, names))
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel="SHAP value (log-odds)")
    bar = figure.colorbar(dots, location="bottom", aspect=40, ticks=[0, 1], pad=0.03)
    bar.set_ticklabels(["low number,\nrare category", "high number,\ncommon category"])
    return figure


@styled
def top_features(attribution: Attribution, top: int) -> Figure:
    names = attribution.ranking[:top]
    figure, (axes,) = panels(height=0.8 + 0.18 * len(names))
    axes.barh(
        range(len(names)),
        attribution.importance[names],
        color=COLOURS[5],
        tick_label=list(map(_short, names)),
    )
    for _, fold in attribution.by_fold[names].iterrows():
        axes.plot(fold, range(len(names)), ".", color="k", markersize=3)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel="mean |SHAP| (log-odds)")
    axes.grid(False, axis="y")
    axes.locator_params("x", nbins=4)
    return figure


@styled
def stability(ranks: pd.DataFrame, theirs: list[str], top: int) -> Figure:
    """`ranks` is (folds, features), in our order."""
    shown = [name for rank, name in enumerate(ranks, 1) if rank <= 3 * top or name in theirs]
    figure, (axes,) = panels(height=1.2 + 0.14 * len(shown))
    rows, folds = np.arange(len(shown)), ranks[shown]
    axes.hlines(rows, folds.min(), folds.max(), color=COLOURS[5], label="range over folds")
    axes.plot(ranks.columns.get_indexer(shown) + 1, rows, "o", color=COLOURS[0], label="our rank")
    if both := [name for name in theirs if name in shown]:
        places = [theirs.index(name) + 1 for name in both], [shown.index(name) for name in both]
        axes.plot(*places, "x", color=COLOURS[1], label="published")
    axes.axvline(top + 0.5, color=GREY, linestyle=":")
    axes.set_yticks(rows, map(_short, shown))
    axes.set(ylim=(len(shown) - 0.5, -0.5), xlabel=f"rank (dotted: the top {top})")
    legend_below(figure)
    return figure


@styled
def waterfall(attribution: Attribution, top: int) -> Figure:
    example = attribution.example.sort_values("SHAP", key=abs, ascending=False)
    named, rest = example[: top + len(attribution.models)], example[top + len(attribution.models) :]
    labels = [f"{_short(name)} = {_short(value)}" for name, value in named["value"].items()]
    labels += [f"{len(rest)} other features"] * bool(len(rest))
    steps = np.append(named["SHAP"], rest["SHAP"].sum())[: len(labels)]
    ends = attribution.base + steps[::-1].cumsum()[::-1]  # from the bottom up
    figure, (axes,) = panels(height=1.3 + 0.19 * len(labels))
    figure.set_figwidth(5)
    rows, colours = range(len(labels)), np.where(steps > 0, COLOURS[1], COLOURS[0])
    axes.barh(rows, steps, left=ends - steps, color=colours, tick_label=labels)
    for row, step, end in zip(rows, steps, ends, strict=True):
        axes.annotate(
            f"{step:+.3f}",
            (max(end, end - step), row),
            (3, 0),
            textcoords="offset points",
            va="center",
            bbox={"color": "white", "pad": 0.5},
        )
    for name, logit, line in (("average row", attribution.base, ":"), ("this impression", ends[0], "--")):
        axes.axvline(
            logit, color=GREY, linestyle=line, lw=0.8, zorder=0, label=f"{name}: p = {expit(logit):.3f}"
        )
    axes.use_sticky_edges = False
    axes.margins(x=0.2)
    axes.grid(False)
    axes.set(ylim=(len(labels) - 0.4, -0.6), xlabel="log-odds of a click", title="A made-up impression")
    legend_below(figure)
    return figure


@styled
def shares(table: pd.DataFrame, models: list[str]) -> Figure:
    features = list(table.groupby("feature", sort=False))
    rows = (len(features) + 1) // 2
    figure, grid = panels(2, rows, height=0.7 + 1.5 * rows)
    for axes, (feature, part) in zip(grid, features, strict=False):
        labels = [
            f"{_short(value)} ({count:,})" for value, count in zip(part["value"], part["rows"], strict=True)
        ]
        starts = part[models].cumsum(axis=1) - part[models]
        for model in models:
            axes.barh(range(len(part)), part[model], left=starts[model], label=model, tick_label=labels)
        axes.set(title=f"{_short(feature)} (rows)", xlim=(0, 1), xlabel="share of the base models' |SHAP|")
        axes.invert_yaxis()
        axes.grid(False)
    for axes in grid[len(features) :]:
        axes.remove()
    legend_below(figure, 4)
    return figure


def _short(value: object) -> str:
    if pd.isna(value):
        return "(missing)"
    text = f"{value:.3g}" if isinstance(value, float | np.floating) else str(value)
    return text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"
