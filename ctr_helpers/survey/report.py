"""What `ctr-study survey` writes: a page that opens on the result, and the files behind it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from ctr_helpers.errors import InputError
from ctr_helpers.files import check_folder, check_not_input, write_csv
from ctr_helpers.report.page import Page
from ctr_helpers.report.style import save_figure
from ctr_helpers.report.tables import Table
from ctr_helpers.survey.analysis import Analysis
from ctr_helpers.survey.outputs import FIGURES, TABLES, survey_figures, survey_tables

MARK = "ctr-study survey"  # tells our own report.html from a file of the user's
REPORT, EARLIER = "report.html", "earlier_analysis"
NO_ANALYSIS = "No current analysis"
DATA = {
    "answers": "each analysed person's answers and scores, for R, SPSS or Stata",
    "codebook": "what each of its variables means",
    "scores": "each analysed person's scores",
    "likert": "how many gave each answer",
    "impressions": "each ad that was shown",
    "power": "the power curves",
}
FILES = [
    *(f"{name}.csv" for name in [*TABLES, *DATA]),
    *(f"{name}.tex" for name in TABLES),
    *(f"{name}.{suffix}" for name in FIGURES for suffix in ("png", "pdf")),
]
SECTIONS = {  # each with its figures, and then its tables
    "Result": (["effects"], ["comparisons", "composites"]),
    "Questions": (["likert"], ["items", "reliability"]),
    "Participants": ([], ["exclusions", "demographics", "balance"]),
    "Factors": (["factors"], ["factors"]),
    "Ads": ([], ["behaviour", "readability"]),
    "The next study": (["power"], ["sample_size"]),
}
UNFOLDED = ("comparisons", "exclusions")
WARNINGS = {
    "simulated": "Simulated data. These responses say nothing about people.",
    "pilot": "Pilot responses. This was a rehearsal, not the study.",
}


def _participants(analysis: Analysis) -> str:
    counts = analysis["exclusions"].set_index("responses")
    groups = ", ".join(f"{counts.at['analysed', f'in {name}']} in {name}" for name in analysis.design.groups)
    text = f"{counts.at['analysed', 'total']:,} of {counts.at['read', 'total']:,} responses were analysed"
    text += f": {groups}." if groups else "."
    left_out = [f"{reason} ({count:,})" for reason, count in counts["total"].iloc[1:-1].items()]
    return f"{text} Left out: {', '.join(left_out)}." if left_out else text


def _results(analysis: Analysis) -> list[tuple[str, str]]:
    """For each construct, a verdict and the numbers behind it."""
    composites = analysis["composites"].set_index(["construct", "group"])
    if "comparisons" not in analysis.tables:
        spread = "mean {mean:.2f} [{mean low:.2f}, {mean high:.2f}], from {n} people."
        rows = composites.to_dict("index").items()
        return [(f"{title}:", spread.format_map(row).replace(" [nan, nan]", "")) for (title, _), row in rows]
    results = []
    for row in analysis["comparisons"].to_dict("records"):
        verdict = "not tested" if row["verdict"] == "descriptive" else row["verdict"]
        means, numbers = composites["mean"][row["construct"]], ""
        if pd.notna(row["effect"]):
            both = ", ".join(f"{group} {means[group]:.2f}" for group in (row["first"], row["second"]))
            numbers = f"Means: {both}; r = {row['effect']:z.2f}"
            numbers += f" [{row['effect low']:z.2f}, {row['effect high']:z.2f}]"
            if pd.notna(p := row["Holm p"]):
                numbers += "; Holm p < 0.001" if p < 0.001 else f"; Holm p = {p:.3f}"
            numbers += "."
        results.append((f"{row['construct']}: {verdict}.", numbers))
    return results


def _power(analysis: Analysis) -> list[str]:
    if "sample_size" not in analysis.tables:
        return []
    planned = analysis["sample_size"].query("planned").iloc[0]
    return [
        f"Inconclusive does not mean equal. This study had {planned['power now']:.0%} power to detect "
        f"r = {planned['effect']:g}; 80% takes {planned['per group needed']:,} people in each group."
    ]


def summary(analysis: Analysis) -> list[str]:
    """The analysis in a few sentences."""
    return [_participants(analysis), *map(" ".join, _results(analysis)), *_power(analysis)]


def _list(page: Page, entries: Iterable[Markup]) -> None:
    page.html(Markup('<ul class="claims">{}</ul>').format(Markup().join(entries)))


def _wordings(page: Page, analysis: Analysis) -> None:
    for (construct, scale), items in analysis["items"].groupby(["construct", "scale"], sort=False):
        page.html(Markup("<p><b>{}</b>, from {}</p>").format(construct, scale))
        entry = Markup("<li><small>{}{}</small> {}</li>")
        rows = items[["item", "reversed", "wording"]].itertuples(index=False)
        _list(page, (entry.format(item, ", reversed" if turned else "", text) for item, turned, text in rows))


def _start_page(analysis: Analysis, folder: Path) -> Page:
    design = analysis.design
    page = Page(
        folder / REPORT, design.title or (design.site.title if design.site else "Survey analysis"), MARK
    )
    if analysis.source in WARNINGS:
        page.text(WARNINGS[analysis.source], warning=True)
    page.text(_participants(analysis))
    _list(page, (Markup("<li><b>{}</b> {}</li>").format(*result) for result in _results(analysis)))
    for sentence in _power(analysis):
        page.text(sentence)
    for note in analysis.notes:
        page.text(f"Note: {note}", warning=True)
    return page


def _check_ours(folder: Path, inputs: Iterable[object] = ()) -> None:
    check_folder(folder)
    report = folder / REPORT
    taken = [name for name in [*FILES, REPORT] if (folder / name).exists()]
    if taken and not (report.is_file() and report.read_bytes().startswith(f"<!-- {MARK} -->".encode())):
        raise InputError(f"{folder} holds your own {', '.join(taken)}. Choose another --out.")
    files = [source for source in inputs if isinstance(source, Path) and source.is_file()]
    for name in [*FILES, REPORT]:
        check_not_input(folder / name, files)
        check_not_input(folder / EARLIER / name, files)


def _write_notice(folder: Path, notice: str) -> None:
    page = Page(folder / REPORT, NO_ANALYSIS, MARK)
    page.text(notice, warning=True)
    if (folder / EARLIER / REPORT).exists():
        link = Markup('<p><a href="{}">The analysis before it</a> is kept until one succeeds.</p>')
        page.html(link.format(f"{EARLIER}/{REPORT}"))
    page.write()


def _remove(earlier: Path) -> None:
    for name in [*FILES, REPORT]:
        (earlier / name).unlink(missing_ok=True)
    with suppress(OSError):  # there is none, or the user has put something there
        earlier.rmdir()


@contextmanager
def replacing_report(folder: Path, inputs: Iterable[object] = ()) -> Iterator[None]:
    """Set an earlier analysis aside while a new one is made, so that it is neither lost nor taken for new."""
    _check_ours(folder, inputs)
    earlier = folder / EARLIER
    _check_ours(earlier)
    replacing = (folder / REPORT).exists()
    if replacing and f"<title>{NO_ANALYSIS}<".encode() not in (folder / REPORT).read_bytes():
        _remove(earlier)
        earlier.mkdir(exist_ok=True)
        for name in [*FILES, REPORT]:
            with suppress(FileNotFoundError):
                (folder / name).replace(earlier / name)
    if replacing:
        _write_notice(folder, "The last analysis was interrupted.")
    try:
        yield
    except InputError as error:
        if replacing:
            _write_notice(folder, f"The last analysis failed. {error}")
        raise
    _remove(earlier)


def save_analysis(analysis: Analysis, folder: str | Path) -> list[Table]:
    """Write each table as CSV and LaTeX, each figure as PDF and PNG, and report.html, which shows them."""
    folder, tables = Path(folder), []
    _check_ours(folder)
    _write_notice(folder, "The last analysis was interrupted.")
    for name in FILES:
        (folder / name).unlink(missing_ok=True)
    page = _start_page(analysis, folder)
    for title, (figure_names, table_names) in SECTIONS.items():
        drawn, shown = survey_figures(analysis, *figure_names), survey_tables(analysis, *table_names)
        if drawn or shown:
            page.heading(title, anchor=title.lower().replace(" ", "-"))
        if "items" in table_names:
            _wordings(page, analysis)
        for figure, name, caption, simulated in drawn:
            stem = folder / name.removeprefix("survey_")
            save_figure(figure, stem, simulated)
            page.figure(stem, caption)
        for frame, name, caption, simulated in shown:
            stem = folder / name.removeprefix("survey_")
            tables.append(Table(frame, caption, simulated, decimals=2))
            tables[-1].save(stem)
            unmarked = replace(tables[-1], frame=frame.drop(columns="source", errors="ignore"))
            page.table(unmarked, stem, folded=stem.name not in UNFOLDED)  # its caption has the mark
    page.heading("Data", anchor="data")
    files = {f"{name}.csv": name for name in DATA if name in analysis.tables}
    for file, name in files.items():
        write_csv(analysis[name], folder / file)
    entry = Markup('<li><a href="{0}">{0}</a>: {1}</li>')
    _list(page, (entry.format(file, DATA[name]) for file, name in files.items()))
    page.write()
    return tables
