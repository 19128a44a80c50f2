"""Commands that run the study."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from ctr_helpers.cli.options import pairs
from ctr_helpers.errors import InputError

Profile = Annotated[str, Argument(help="demo, paper, grid, full, or a params file.")]
Only = Annotated[str | None, Option(help="Notebook numbers, such as 02,04.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override a parameter.")]
Data = Annotated[Path | None, Option(help="Folder of the real logs. Default: $CTR_DATA.")]
Out = Annotated[Path | None, Option(help="Folder for results, figures and the cache.")]


def _values(option: str, settings: list[str] | None, form: str = "{}") -> dict[str, Any]:
    """Each KEY=VALUE, with the value put into `form` and read as YAML."""
    import yaml

    values = {}
    for key, text in pairs(option, settings).items():
        try:
            values[key] = yaml.safe_load(form.format(text))
        except (yaml.YAMLError, RecursionError):
            raise InputError(f"{option} {key}: cannot read the value {text!r}.") from None
    return values


def _parameters(
    profile: str, settings: list[str] | None, data: Path | None, out: Path | None
) -> dict[str, Any]:
    from ctr_helpers.study.params import overlay, read_yaml

    parameters: dict[str, Any] = {"profile": profile}
    if profile.lower().endswith((".yaml", ".yml")):
        parameters = read_yaml(Path(profile))
        if "profile" not in parameters:
            raise InputError(f"{profile} must name the profile that it builds on, such as `profile: paper`.")
    folders = {key: os.path.realpath(path) for key, path in (("data", data), ("out", out)) if path}
    return overlay(parameters, _values("--set", settings)) | folders


def run(
    profile: Profile = "demo",
    only: Only = None,
    settings: Settings = None,
    data: Data = None,
    out: Out = None,
    publish: Annotated[bool, Option("--publish", help="Write the reference run.")] = False,
) -> None:
    """Run the notebooks, and write their tables, figures and report."""
    from ctr_helpers.study.notebooks import run_notebooks

    parameters = _parameters(profile, settings, data, out)
    if publish:
        parameters["publish"] = True
    print(f"Report: {run_notebooks(parameters, only) / 'report.html'}")


def sweep(
    over: Annotated[
        list[str], Option(metavar="KEY=A,B", help="A parameter's values. Put lists in brackets.")
    ],
    profile: Profile = "demo",
    only: Only = None,
    settings: Settings = None,
    data: Data = None,
    out: Out = None,
) -> None:
    """Run a grid of parameters, and write each table once, with a column for each swept key."""
    from ctr_helpers.study import notebooks

    grid = _values("--over", over, form="[{}]")
    if len(grid) < len(over) or not all(grid.values()):
        raise InputError("Give --over each key once, with at least one value: --over seeds=2,3.")
    print(f"Tables: {notebooks.sweep(_parameters(profile, settings, data, out), grid, only)}")


def verify(
    run: Annotated[Path, Argument(help="The new run's results folder.")] = Path("results/paper"),
    reference: Annotated[Path, Option(help="The run to compare it with.")] = Path("results/reference"),
    strict: Annotated[bool, Option("--strict", help="Tight tolerances, for two runs on one thread.")] = False,
) -> None:
    """Compare a new run with the committed one, and name what moved."""
    from ctr_helpers.report.verify import compare_runs

    found = compare_runs(run, reference, strict)
    for line in found.moved:
        print(line)
    if found.skipped:
        print(f"Skipped, as their data has no public download: {', '.join(found.skipped)}.")
    print(f"{found.tables} tables compared; {len(found.moved)} things moved. {found.tolerance}")
    raise Exit(1 if found.moved else 0)


def init(folder: Annotated[Path, Argument(help="Where to put them.")]) -> None:
    """Copy the notebooks, params and a survey design, for you to edit."""
    from ctr_helpers.study.notebooks import copy_project

    copy_project(folder)
    print(f"Copied notebooks/, params/ and survey_design.yaml to {folder}.")
