"""A survey analysis as captioned tables and figures, for notebook 07 and for `ctr-study survey`."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from ctr_helpers.errors import InputError
from ctr_helpers.files import atomic_path, write_csv
from ctr_helpers.report.style import COLOURS, save_figure
from ctr_helpers.report.tables import Table
from ctr_helpers.survey import figures
from ctr_helpers.survey.analysis import Analysis

CAPTION_STARTS = {"pilot": "Pilot responses. ", "paper A": "No responses: the present size is paper A's. "}
TABLES = {
    "exclusions": "Responses read, excluded and analysed. Each counts under the first reason that applies.",
    "demographics": "The analysed responses, by their answers to the profile questions.",
    "balance": "Tests of whether the groups differ in their profiles.",
    "reliability": "Cronbach's alpha of each construct, with its 95% interval.",
    "composites": "Composite scores: mean ± standard deviation, and the mean's 95% interval.",
    "comparisons": "Mann-Whitney tests, with the rank-biserial effect and the difference in scale points.",
    "factors": "The share who ticked each factor, with its 95% interval.",
    "readability": "Mean Flesch reading ease and Flesch-Kincaid grade of the explanations shown.",
    "behaviour": "Clicks and median dwell times on the mock site.",
    "sample_size": "Participants needed for 80% power, by rank-biserial effect, at Holm's strictest level.",
}
DATA = ["likert", "power", "scores", "impressions"]  # too long to read: CSV only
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
MARK = "<!-- ctr-study survey -->"  # tells our own report.html from a file of the user's
PAGE_START = (
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>Survey analysis</title><style>'
    "body{font:15px/1.5 system-ui;max-width:70rem;margin:2rem auto;padding:0 1rem}p{margin-top:2rem}"
    "table{border-collapse:collapse}td,th{padding:.2rem .7rem;border-bottom:1px solid #ddd;text-align:left}"
    "img{max-width:100%}</style><h1>Survey analysis</h1>"
)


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
    return [_output(analysis, frame, name, TABLES[name]) for name, frame in frames.items()]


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


def _clear(folder: Path) -> None:
    """Remove an earlier analysis, so that none of its files passes for part of this one."""
    names = [f"{name}.csv" for name in [*TABLES, *DATA]] + [f"{name}.tex" for name in TABLES]
    names += [f"{name}.{suffix}" for name in FIGURES for suffix in ("png", "pdf")]
    page = folder / "report.html"
    taken = [name for name in [*names, page.name] if (folder / name).exists()]
    if taken and not (page.is_file() and page.read_bytes().startswith(MARK.encode())):
        raise InputError(f"{folder} holds your own {', '.join(taken)}. Choose another --out.")
    for name in names:
        (folder / name).unlink(missing_ok=True)


def _write_page(folder: Path, parts: list[str]) -> None:
    with atomic_path(folder / "report.html") as path:
        path.write_text("\n".join([MARK, PAGE_START, *parts]), encoding="utf-8")


def save_analysis(analysis: Analysis, folder: str | Path) -> list[Table]:
    """Write each table as CSV and LaTeX, each figure as PDF and PNG, and report.html, which shows them."""
    folder = Path(folder)
    _clear(folder)
    _write_page(folder, ["<p>This analysis was interrupted.</p>"])
    tables = {
        name.removeprefix("survey_"): Table(frame, caption, simulated)
        for frame, name, caption, simulated in survey_tables(analysis, *TABLES)
    }
    parts = [f"<p>Note: {escape(note)}</p>" for note in analysis.notes]
    for name, table in tables.items():
        table.save(folder / name)
        parts.append(table._repr_html_())
    for name in set(DATA) & set(analysis.tables):
        write_csv(analysis[name], folder / f"{name}.csv")
    for figure, name, caption, simulated in survey_figures(analysis, *FIGURES):
        name = name.removeprefix("survey_")
        save_figure(figure, folder / name, simulated)
        image = f'<img src="{name}.png" width="{round(130 * figure.get_figwidth())}" alt="{escape(caption)}">'
        parts.append(f"<p><b>{escape(caption)}</b></p>{image}")
    _write_page(folder, parts)
    return list(tables.values())
