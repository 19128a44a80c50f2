"""Commands that run a user study and analyse it."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

from ctr_helpers.errors import InputError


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
    from ctr_helpers.survey.report import replacing_report, save_analysis, summary

    with replacing_report(out, inputs=[responses, design]):
        analysis = analyse_survey(responses, design)
        tables = save_analysis(analysis, out)
    for table in tables:
        print(table.title, table.readable().to_string(index=False), sep="\n", end="\n\n")
    print(*summary(analysis), *(f"Note: {note}" for note in analysis.notes), sep="\n")
    print(f"Report: {out / 'report.html'}")


def status(
    database: Annotated[Path, Argument(help="The database of `ctr-study serve`, which may be running.")],
    payments: Annotated[Path | None, Option(help="Write who is to be paid to this CSV file.")] = None,
    erase_ids: Annotated[
        bool, Option("--erase-ids", help="After payment: erase panel ids and close enrolment, for good.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="Erase without asking.")] = False,
) -> None:
    """Show how a trial is going, without its outcomes."""
    from ctr_helpers import survey
    from ctr_helpers.files import check_output, is_stream, write_csv

    found = survey.trial_status(database)
    if payments:
        check_output(payments, [database])
    say = partial(print, file=sys.stderr if payments and is_stream(payments) else sys.stdout)
    say(found)
    if payments:
        if found.ids_erased:
            raise InputError(f"The ids in {database} have been erased, so there is no list to write.")
        write_csv(found.payments, payments)
        say(f"\n{payments} lists {len(found.payments)} people; {found.to_pay} finished and are to be paid.")
    if erase_ids:
        question = f"\nErase all ids and close enrolment? {found.to_pay} finishers must have been paid first."
        if yes or confirm(question, abort=True):
            say(f"Erased the ids and completion codes of {survey.erase_ids(database)} people.")


def serve(
    design: Annotated[
        Path | None, Option(help="Design file. Default: that of --db, or else paper A's.")
    ] = None,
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
