"""Commands that run a user study and analyse it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def survey(
    responses: Annotated[
        Path,
        Argument(help="The site's database; a CSV or xlsx export; or a folder with an export per group."),
    ],
    out: Annotated[Path, Option(help="Folder for the tables, figures and report.html.")],
    design: Annotated[
        Path | None, Option(help="Design file. Default: the database's own, or else paper A's.")
    ] = None,
) -> None:
    """Analyse a user study's responses."""
    from ctr_helpers.survey import analyse_survey
    from ctr_helpers.survey.outputs import save_analysis

    analysis = analyse_survey(responses, design)
    for table in save_analysis(analysis, out):
        print(table.title, table.readable().to_string(index=False), sep="\n", end="\n\n")
    for note in analysis.notes:
        print(f"Note: {note}")
    print(f"Report: {out / 'report.html'}")


def serve(
    design: Annotated[Path | None, Option(help="Design file. Default: paper A's.")] = None,
    model: Annotated[Path | None, Option(help="A folder from `ctr-study fit`. Default: the demo's.")] = None,
    ads: Annotated[Path | None, Option(help="The ad pool that goes with the model.")] = None,
    db: Annotated[
        Path | None, Option(help="Database. Default: pilot.sqlite for a pilot, else study.sqlite.")
    ] = None,
    host: Annotated[str, Option(help="Address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
) -> None:
    """Run the user-study website. On the demo's model and ads it is a pilot."""
    from ctr_helpers.site.server import run_site

    run_site(design, model, ads, db, host, port)
