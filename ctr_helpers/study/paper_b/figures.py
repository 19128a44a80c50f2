"""Notebook 05's figures. Those of SHAP values are the shap package's own."""

import warnings
from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.metrics import roc_curve

from ctr_helpers.report.style import (
    COLOURS,
    GREY,
    MARKERS,
    PAGE,
    figure_size,
    forest,
    legend_below,
    panels,
    styled,
)
from ctr_helpers.study.paper_b import published
from ctr_helpers.study.paper_b.experiments import CELLS, STACK
from ctr_helpers.study.paper_b.leak import LEAKY, Orders
from ctr_helpers.study.paper_b.trial import Scores
from ctr_helpers.study.settings import RECIPE_TITLES

if TYPE_CHECKING:
    import shap

ROC_POINTS = np.linspace(0, 1, 401)  # a curve of any size is drawn at these false positive rates
CLASSES = ["no click", "click"]
LONGEST = 24  # characters of a name or value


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
    """A row for each experiment and a column for each model."""
    rows, columns = table["experiment"].nunique(), table["model"].nunique()
    figure, grid = panels(columns, rows, height=1.0 * rows + 0.5, sharex=True, sharey=True)
    for axes, (_, row) in zip(grid, table.iterrows(), strict=True):
        counts = row[CELLS].to_numpy(int).reshape(2, 2)
        shares = counts / counts.sum(1, keepdims=True)
        image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (i, j), count in np.ndenumerate(counts):
            axes.text(j, i, f"{count:,}", ha="center", va="center", color="w" if shares[i, j] > 0.6 else "k")
        axes.grid(False)
        axes.set(xticks=[0, 1], xticklabels=CLASSES, yticks=[0, 1], yticklabels=CLASSES)
    for axes, model in zip(grid[:columns], table["model"].unique(), strict=True):
        axes.set_title(model)
    for axes, experiment in zip(grid[::columns], table["experiment"].unique(), strict=True):
        axes.set_ylabel(experiment)
    figure.colorbar(image, ax=grid, shrink=0.5, format=PercentFormatter(1), label="share of the true class")
    figure.supxlabel("predicted")
    figure.supylabel("true")
    return figure


@styled
def roc_curves(scores: Mapping[str, Scores]) -> Figure:
    """Each experiment's stack, over the band in which its base models' curves lie."""
    figure, grid = panels(len(scores), height=2.3, sharey=True)
    for axes, (experiment, own) in zip(grid, scores.items(), strict=True):
        comparison, curves = own.corrected, {}
        for model, p in comparison.predictions.items():
            false, true, _ = roc_curve(comparison.y, p)
            curves[model] = np.interp(ROC_POINTS, false, true)
        axes.plot(ROC_POINTS, curves.pop(STACK), label="stack")
        band = np.array(list(curves.values()))
        axes.fill_between(
            ROC_POINTS,
            band.min(0),
            band.max(0),
            color=COLOURS[3],
            alpha=0.6,
            lw=0,
            label="range of the base models",
        )
        axes.plot([0, 1], [0, 1], ":", color=GREY, label="chance")
        axes.text(0.97, 0.05, f"stack's AUC {comparison.auc(STACK).seeds.mean():.3f}", ha="right")
        axes.set(title=experiment, xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], xlabel="false positive rate")
    grid[0].set_ylabel("true positive rate")
    legend_below(figure)
    return figure


@styled
def experiments(table: pd.DataFrame) -> Figure:
    table = table.assign(recipe=table["recipe"].map(RECIPE_TITLES)).sort_values(
        "recipe", ascending=False, kind="stable"
    )
    figure, (left, right) = panels(2, height=2.3, sharey=True)
    forest(left, table, "experiment", "AUC", hue="recipe")
    theirs = table.drop_duplicates("experiment")["published AUC"]
    left.plot(theirs, range(len(theirs)), "x", color="k", label="published, on 40M rows of Avazu")
    forest(right, table, "experiment", "AUC over control", hue="recipe")
    right.axvline(0, color=GREY, linewidth=0.8)
    right.set_xlabel("AUC over no resampling (95% interval)")
    legend_below(figure)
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
def leak(orders: Sequence[Orders]) -> Figure:
    """A row for each log: AUC by order, and the leaky stack's scores by kind of row."""
    figure, grid = panels(2, len(orders), height=0.2 + 1.9 * len(orders), sharex="col")
    for left, right, own in zip(grid[::2], grid[1::2], orders, strict=True):
        table = own.table()
        forest(left, table.assign(SMOTE=[fill(name, 17) for name in table["SMOTE"]]), "SMOTE", "AUC")
        for row, area in enumerate(table["AUC"]):
            left.annotate(f"{area:.3f}", (area, row), (0, 4), textcoords="offset points", ha="center")
        if own.log == published.PAPER["dataset"]:
            theirs = published.scores(published.SMOTE)["AUC"]
            left.vlines(theirs, 0.4, len(table), "k", ":")
            left.annotate(
                f"published: {theirs}", (theirs, 1.5), (-3, 0), textcoords="offset points", ha="right"
            )
        left.set(title=f"{own.log}: where SMOTE runs", ylim=(len(table) - 0.5, -0.7))
        y, p = own.leaky.corrected.y, own.leaky.corrected[LEAKY][0]
        kinds = {
            "real non-clicks": ~own.synthetic & (y == 0),
            "real clicks": ~own.synthetic & (y == 1),
            "synthetic rows": own.synthetic,
        }
        for colour, (name, rows) in zip(COLOURS, kinds.items(), strict=False):
            counts, edges = np.histogram(p[rows], 20, (0, 1))
            right.stairs(counts / max(rows.sum(), 1), edges, label=name, color=colour, lw=1.2)
        right.set(title=f"{own.log}: the LEAKY test set", xlabel="the LEAKY stack's score")
        right.set(ylabel="share of each kind's rows", ylim=(0, 1))
        right.legend(loc="upper center")
    for axes in grid[:-2]:
        axes.set_xlabel("")
    return figure


@styled
def stability(table: pd.DataFrame, top: int) -> Figure:
    theirs = table.get("published rank", pd.Series(np.nan, table.index)).astype(float)
    shown = table[(table["rank"] <= 3 * top) | theirs.notna()]
    figure, (axes,) = panels(height=1.2 + 0.14 * len(shown))
    rows = np.arange(len(shown))
    axes.hlines(rows, shown["best in a fold"], shown["worst in a fold"], COLOURS[5], label="range over folds")
    axes.plot(shown["rank"], rows, "o", color=COLOURS[0], label="our rank")
    if theirs.notna().any():
        axes.plot(theirs[shown.index], rows, "x", color=COLOURS[1], label="published")
    axes.axvline(top + 0.5, color=GREY, linestyle=":")
    axes.set_yticks(rows, map(_short, shown["feature"]))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.set(ylim=(len(shown) - 0.5, -0.5), xlabel=f"rank (dotted: the top {top})")
    legend_below(figure)
    return figure


@styled
def shares(table: pd.DataFrame, models: list[str]) -> Figure:
    """One row a value, so that a model whose share never changes forms a straight column."""
    figure, (axes,) = panels(height=1.2 + 0.16 * len(table))
    rows = np.arange(len(table)) + 0.6 * pd.factorize(table["feature"])[0]  # a gap between features
    for number, model in enumerate(models):
        axes.plot(table[model], rows, MARKERS[number % len(MARKERS)], label=model)
    labels = [f"{_short(row.feature)} = {_short(row.value)}" for row in table.itertuples()]
    axes.set_yticks(rows, labels)
    axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], xlabel="share of the base models' |SHAP|")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    legend_below(figure)
    return figure


@styled
def beeswarm(explanation: "shap.Explanation", shown: int) -> Figure:
    return _by_shap("beeswarm", explanation, shown, s=5)


@styled
def bars(explanation: "shap.Explanation", shown: int) -> Figure:
    return _by_shap("bar", explanation, shown)


@styled
def waterfall(explanation: "shap.Explanation", shown: int) -> Figure:
    return _by_shap("waterfall", explanation, shown)


def _by_shap(plot: str, explanation: "shap.Explanation", shown: int, **options: Any) -> Figure:
    """shap draws on pyplot's current figure in fixed sizes, which we bring back to the user's."""
    import shap

    labelled = shap.Explanation(
        explanation.values,
        explanation.base_values,
        explanation.data,
        np.vectorize(_label, otypes=[object])(explanation.display_data),
        feature_names=[_label(name) for name in explanation.feature_names],
    )
    figure, state = pyplot.figure(), np.random.get_state()
    np.random.seed(0)  # shap spreads its dots with NumPy's global generator
    with (
        pyplot.rc_context({"axes.grid": False, "text.parse_math": True}),  # its own labels are formulas
        warnings.catch_warnings(action="ignore", category=RuntimeWarning),  # a category has no colour scale
    ):
        getattr(shap.plots, plot)(labelled, max_display=shown + 1, show=False, **options)
        for axes in figure.axes:
            axes.tick_params(labelsize="medium")
        for text in figure.findobj(Text):
            text.set_fontsize("medium")
    np.random.set_state(state)
    figure.set_size_inches(figure_size(0.75 * PAGE, 0.9 + 0.22 * shown))
    pyplot.close(figure)
    return figure


def _label(value: object) -> object:
    return _short(value).replace("$", r"\$") if isinstance(value, str) else value


def _short(value: object) -> str:
    text = str(value)
    return text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"
