"""The user study's figures."""

from textwrap import fill

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from ctr_helpers.report.style import COLOURS, GREY, PAGE, forest, legend_below, panels, styled
from ctr_helpers.survey.power import TARGET_POWER


def _short(text: str, width: int = 44) -> str:
    """The end of a long header is what tells a grid's rows apart."""
    if text.endswith("]") and " [" in text:
        text = text[:-1].rpartition(" [")[2]
    return text if len(text) <= width else "…" + text[1 - width :]


def _diverging(axes: Axes, shares: pd.DataFrame) -> None:
    """Bars stacked so that the middle of the scale sits at zero."""
    levels = shares.shape[1]
    left = -(shares.iloc[:, : levels // 2].sum(axis=1) + levels % 2 * shares.iloc[:, levels // 2] / 2)
    colours = sns.blend_palette([COLOURS[1], "#dddddd", COLOURS[0]], levels)
    for answer, colour in zip(shares, colours, strict=True):
        axes.barh(range(len(shares)), shares[answer], 0.78, left, color=colour, linewidth=0.3, label=answer)
        left = left + shares[answer]
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.set(xlim=(-1.1, 1.1), ylim=(len(shares) - 0.5, -0.5), xticks=np.linspace(-1, 1, 5))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{abs(share):.0%}"))
    axes.grid(False, axis="y")


def _likert_rows(counts: pd.DataFrame) -> dict[str, str]:
    """Each row's item and label. A construct's heading is a row of its own, under a key that no item has."""
    rows = {}
    for construct, item, is_reversed in counts[["construct", "item", "reversed"]].itertuples(index=False):
        rows[f"\n{construct}"] = _short(construct)
        rows[item] = _short(item) + " (reversed)" * is_reversed
    return rows


@styled
def likert_figure(counts: pd.DataFrame) -> Figure:
    """A column of panels for each group, and a row of them for each answer scale."""
    groups = list(counts["group"].unique())
    scales = counts.groupby("construct")["answer"].agg(lambda answers: "\n".join(answers.unique()))
    blocks = [block for _, block in counts.groupby(counts["construct"].map(scales), sort=False)]
    heights = [0.16 * len(_likert_rows(block)) + 1.05 for block in blocks]
    figure = Figure((PAGE, sum(heights) + 0.2), layout="constrained")
    strips = figure.subfigures(len(blocks), 1, squeeze=False, height_ratios=heights).flat
    for strip, block in zip(strips, blocks, strict=True):
        rows, scale = _likert_rows(block), list(block["answer"].unique())
        row = strip.subplots(1, len(groups), squeeze=False)[0]
        for axes, group in zip(row, groups, strict=True):
            table = block[block["group"] == group].pivot(index="item", columns="answer", values="count")
            table = table.reindex(list(rows), fill_value=0)[scale]
            _diverging(axes, table.div(table.sum(axis=1).clip(lower=1), axis=0))
            axes.set(title=group if len(groups) > 1 else "", xlabel="Share of answers", yticks=[])
        row[0].set_yticks(range(len(rows)), rows.values())
        for key, label in zip(rows, row[0].get_yticklabels(), strict=True):
            label.set_fontweight("bold" if key.startswith("\n") else "normal")
        strip.legend(
            *row[0].get_legend_handles_labels(), loc="outside lower center", ncols=min(len(scale), 6)
        )
    return figure


@styled
def effect_figure(comparisons: pd.DataFrame) -> Figure:
    """A `planted` column, which only a simulation has, is drawn as crosses."""
    table = comparisons.assign(
        pair=comparisons["first"] + " against " + comparisons["second"],
        construct=comparisons["construct"].map(lambda title: fill(title, 18))
        + np.where(comparisons["verdict"] == "descriptive", "\n(descriptive)", ""),
    )
    rows, pairs = table["construct"].nunique(), table["pair"].nunique()
    figure, (axes,) = panels(height=0.9 + rows * max(0.34, 0.14 * pairs) + 0.15 * pairs)
    axes.axvline(0, color=GREY, linewidth=0.8)
    forest(axes, table, "construct", "effect", "pair")
    if "planted" in table and pairs == 1:
        axes.plot(table["planted"], np.arange(rows) + 0.22, "x", color=COLOURS[1], label="planted effect")
    axes.set(xlim=(-1.03, 1.03), xlabel="Rank-biserial r (95% interval)")
    legend_below(figure, 1)
    return figure


@styled
def factor_figure(factors: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=0.9 + 0.3 * factors["factor"].nunique())
    forest(
        axes, factors.assign(factor=factors["factor"].map(lambda f: fill(f, 22))), "factor", "share", "group"
    )
    axes.set(xlim=(-0.03, 1.03), xlabel="Share who ticked it (95% interval)")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    legend_below(figure)
    return figure


@styled
def power_figure(curves: pd.DataFrame, sizes: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=2.9)
    for effect, planned, needed in sizes[["effect", "planned", "per group needed"]].itertuples(index=False):
        curve, label = curves[curves["effect"] == effect], f"r = {effect:g}: {needed:,} per group"
        (line,) = axes.plot(curve["per group"], curve["power"], linewidth=2.2 if planned else 1, label=label)
        axes.plot(needed, TARGET_POWER, "o", color=line.get_color())
    axes.axhline(TARGET_POWER, color=GREY, linewidth=0.6)
    if now := sizes["per group now"].iloc[0]:
        axes.axvline(now, color=GREY, linestyle=":", label=f"this study: {now:,} per group")
    axes.set(xscale="log", ylim=(0, 1.02), xlabel="Participants analysed in each group", ylabel="Power")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend_below(figure, 2)
    return figure
