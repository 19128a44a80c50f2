"""The `ctr-study` command. Each command imports what it needs when it runs, so `--help` is instant."""

import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from ctr_helpers.errors import InputError

app = typer.Typer(
    help="A reproducible study of cold-start click-through prediction.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
COMMANDS = {
    "study": "run init verify",
    "model": "fit predict",
    "recommend": "recommend",
    "survey": "survey serve",
}
for module, names in COMMANDS.items():
    if find_spec(f"{__name__}.{module}"):
        for name in names.split():
            app.command()(getattr(import_module(f"{__name__}.{module}"), name))


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
