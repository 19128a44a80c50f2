"""Notebook 05's figures of the experiments, the ablations and the leak."""

from collections.abc import Mapping
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from ctr_helpers.report.stacking_tables import CELLS, METRICS, Scores
from ctr_helpers.report.style import COLOURS, GREY, forest, legend_below, panels, styled

ROC_POINTS = np.linspace(0, 1, 401)  # a curve of any size is drawn at these false positive rates


@styled
def balance(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=2.5)
    labels = [label.replace(": ", ":\n") for label in table["rows"]]
    axes.barh(labels, table["no click"], label="no click")
    bars = axes.barh(labels, table["click"], left=table["no click"], label="click")
    axes.bar_label(bars, [f"{rate:.0%}" for rate in table["click rate"]], padding=2)
    axes.set(xlabel="rows (label: share of clicks)")
    axes.margins(x=0.15)
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    axes.locator_params("x", nbins=4)
    legend_below(figure)
    return figure


@styled
def confusion_matrices(table: pd.DataFrame) -> Figure:
    """A row for each experiment and a column for each model. Shade is the share of the true class."""
    rows, columns = table["experiment"].nunique(), table["model"].nunique()
    figure, grid = panels(columns, rows, height=1.15 * rows + 0.5, sharex=True, sharey=True)
    for axes, (_, row) in zip(grid, table.iterrows(), strict=True):
        counts = row[CELLS].to_numpy(int).reshape(2, 2)
        shares = counts / counts.sum(1, keepdims=True)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (i, j), count in np.ndenumerate(counts):
            axes.text(
                j, i, f"{count:,}", ha="center", va="center", color="white" if shares[i, j] > 0.6 else "k"
            )
        axes.grid(False)
        axes.set(
            xticks=[0, 1], xticklabels=["no click", "click"], yticks=[0, 1], yticklabels=["no click", "click"]
        )
    for axes, model in zip(grid[:columns], table["model"].unique(), strict=True):
        axes.set_title(model)
    for axes, experiment in zip(grid[::columns], table["experiment"].unique(), strict=True):
        axes.set_ylabel(experiment)
    figure.supxlabel("predicted", fontsize=8)
    figure.supylabel("true", fontsize=8)
    return figure


@styled
def roc_curves(y: np.ndarray, scores: Mapping[str, Mapping[str, Scores]]) -> Figure:
    figure, grid = panels(len(scores), height=2.4, sharey=True)
    for axes, (experiment, models) in zip(grid, scores.items(), strict=True):
        axes.plot([0, 1], [0, 1], ":", color=GREY, label="chance")
        for model, own in models.items():
            false, true, _ = roc_curve(y, own.recalibrated)
            axes.plot(ROC_POINTS, np.interp(ROC_POINTS, false, true), label=model, linewidth=0.9)
        axes.set(title=experiment, xlabel="false positive rate", xticks=[0, 0.5, 1])
    grid[0].set_ylabel("true positive rate")
    legend_below(figure, 5)
    return figure


@styled
def experiments(table: pd.DataFrame) -> Figure:
    figure, grid = panels(len(METRICS), height=3.0, sharey=True)
    for axes, metric in zip(grid, METRICS.values(), strict=True):
        forest(axes, table, "experiment", metric, hue="model")
        axes.set_xlabel(f"{metric}\n(95% interval)")
        axes.locator_params("x", nbins=3)
    legend_below(figure, 4)
    return figure


@styled
def leads(table: pd.DataFrame, label: str, lead: str, hue: str | None = None) -> Figure:
    table = table.dropna(subset=lead)
    figure, (axes,) = panels(height=1.1 + 0.15 * len(table))
    forest(axes, table, label, lead, hue)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_xlabel(f"{lead} in AUC (95% interval)")
    axes.locator_params("x", nbins=4)
    legend_below(figure, 2)
    return figure


@styled
def leak(table: pd.DataFrame, y: np.ndarray, p: np.ndarray, synthetic: np.ndarray) -> Figure:
    figure, (left, right) = panels(2, height=2.6)
    forest(left, table.assign(protocol=[fill(name, 22) for name in table["protocol"]]), "protocol", "AUC")
    for row, area in enumerate(table["AUC"]):
        left.annotate(f"{area:.3f}", (area, row), (0, 5), textcoords="offset points", ha="center")
    left.set_xlim(min(0.5, table["AUC low"].min()), 1.02)
    kinds = {
        "real non-clicks": ~synthetic & (y == 0),
        "real clicks": ~synthetic & (y == 1),
        "synthetic": synthetic,
    }
    for name, rows in kinds.items():
        counts, edges = np.histogram(p[rows], 25, (0, 1))
        right.stairs(
            counts / max(rows.sum(), 1), edges, label=name, color=COLOURS[list(kinds).index(name)], lw=1.2
        )
    right.set(title="LEAKY test set", xlabel="the LEAKY stack's score", ylabel="share of each kind's rows")
    legend_below(figure)
    return figure
