"""The `ctr-study` command. Each command imports what it needs when it runs, so `--help` is instant."""

import signal
import sys
import warnings

import typer

from ctr_helpers.cli import model, recommend, study, survey
from ctr_helpers.errors import InputError

app = typer.Typer(
    help="A reproducible study of cold-start click-through prediction.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    study.run,
    study.sweep,
    study.init,
    study.verify,
    model.fit,
    model.predict,
    model.evaluate,
    model.api,
    recommend.recommend,
    survey.survey,
    survey.serve,
    survey.status,
):
    app.command()(command)


@app.callback()
def _plain_warnings(context: typer.Context) -> None:
    said = set()

    def say_once(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in said:
            said.add(str(message))
            typer.echo(f"Warning: {message}", err=True)

    context.with_resource(warnings.catch_warnings())
    warnings.showwarning = say_once


def main() -> None:
    # Leave as Ctrl-C does, so that no half-written file stays behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
