"""A survey analysis as captioned tables and figures, for notebook 07 and for `ctr-study survey`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from ctr_helpers.report.style import COLOURS
from ctr_helpers.survey import figures
from ctr_helpers.survey.analysis import Analysis

CAPTION_STARTS = {"pilot": "Pilot responses. ", "paper A": "No responses: the present size is paper A's. "}
TABLES = {
    "exclusions": "Responses read, excluded and analysed. Each counts under the first reason that applies.",
    "demographics": "The analysed responses, by their answers to the profile questions.",
    "balance": "Tests of whether the groups differ in their profiles, among those who answered.",
    "items": "What was asked, and each group's mean answer. Reversed items are not turned here.",
    "reliability": "Cronbach's alpha of each construct, with its 95% interval.",
    "composites": "Composite scores: mean ± standard deviation, and the mean's 95% interval.",
    "comparisons": "Mann-Whitney tests, with the rank-biserial effect and the difference in scale points.",
    "factors": "The share who ticked each factor, with its 95% interval.",
    "readability": "Mean Flesch reading ease and Flesch-Kincaid grade of the explanations shown.",
    "behaviour": "Clicks and median dwell times on the mock site.",
    "sample_size": "Participants needed for 80% power, by rank-biserial effect, at Holm's strictest level.",
}
FIGURES: dict[str, tuple[Callable[..., Figure], list[str], str]] = {
    "likert": (
        figures.likert_figure,
        ["likert"],
        "Answers to each item, centred on the scale's middle.",
    ),
    "effects": (
        figures.effect_figure,
        ["comparisons"],
        "Effect sizes; above zero favours the first group. Intervals are not adjusted for multiple tests.",
    ),
    "factors": (figures.factor_figure, ["factors"], "The factors that each group ticked."),
    "power": (figures.power_figure, ["power", "sample_size"], "Power against group size."),
}


class Output(NamedTuple):
    """A table or a figure, as `study.table` and `study.figure` take it."""

    content: Any
    name: str
    caption: str
    simulated: bool


def _output(analysis: Analysis, content: Any, name: str, caption: str) -> Output:
    caption = CAPTION_STARTS.get(analysis.source, "") + caption
    return Output(content, f"survey_{name}", caption, analysis.source == "simulated")


def survey_tables(analysis: Analysis, *names: str) -> list[Output]:
    """Those of these tables that the analysis has."""
    frames = {name: analysis[name] for name in names if name in analysis.tables}
    if analysis.source == "simulated":  # every saved table says so in a column of its own
        frames = {name: frame.drop(columns="source") for name, frame in frames.items()}
    # A table would take the groups "price low" and "price high" for the interval of the group "price".
    groups = analysis.design.groups
    alike = [
        f"{group} {end}" for group in groups for end in ("low", "high", "sd") if f"{group} {end}" in groups
    ]
    apart = {f"{start} {group}": f"{start} ({group})" for group in alike for start in ("in", "mean in")}
    return [
        _output(analysis, frame.rename(columns=apart), name, TABLES[name]) for name, frame in frames.items()
    ]


def survey_figures(analysis: Analysis, *names: str) -> list[Output]:
    """Those of these figures that the analysis has the tables for."""
    drawn = []
    for name in names:
        draw, needs, caption = FIGURES[name]
        if set(needs) <= set(analysis.tables):
            figure = draw(*(analysis[table] for table in needs))
            if analysis.source == "pilot":
                figure.suptitle("PILOT RESPONSES", fontsize=8, color=COLOURS[1], weight="bold")
            drawn.append(_output(analysis, figure, name, caption))
    return drawn
