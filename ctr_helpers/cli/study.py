"""Commands that run the study."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from ctr_helpers.errors import InputError


def run(
    profile: Annotated[str, Argument(help="demo, paper, full, or a params file.")] = "demo",
    only: Annotated[str | None, Option(help="Notebook numbers, such as 02,04.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override a parameter.")
    ] = None,
    data: Annotated[Path | None, Option(help="Folder of the real logs. Default: $CTR_DATA.")] = None,
    out: Annotated[Path | None, Option(help="Folder for results, figures and the cache.")] = None,
    publish: Annotated[bool, Option("--publish", help="Write the reference run.")] = False,
) -> None:
    """Run the notebooks, and write their tables, figures and report."""
    import yaml

    from ctr_helpers.study.notebooks import run_notebooks
    from ctr_helpers.study.params import overlay, read_yaml

    parameters: dict[str, Any] = {"profile": profile}
    if profile.lower().endswith((".yaml", ".yml")):
        parameters = read_yaml(Path(profile))
        if "profile" not in parameters:
            raise InputError(f"{profile} must name the profile that it builds on, such as `profile: paper`.")
    changes = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {setting!r}.")
        try:
            changes[key.strip()] = yaml.safe_load(value)
        except yaml.YAMLError:
            raise InputError(f"--set {key}: cannot read the value {value!r}.") from None
    parameters = overlay(parameters, changes)
    parameters |= {key: str(path.resolve()) for key, path in (("data", data), ("out", out)) if path}
    results = run_notebooks(parameters | ({"publish": True} if publish else {}), only)
    print(f"Report: {results / 'report.html'}")


def verify(
    run: Annotated[Path, Argument(help="The new run's results folder.")] = Path("results/paper"),
    reference: Annotated[Path, Option(help="The run to compare it with.")] = Path("results/reference"),
    strict: Annotated[bool, Option("--strict", help="Tight tolerances, for two runs in float32.")] = False,
) -> None:
    """Compare a new run with the committed one, and name what moved."""
    from ctr_helpers.report.verify import ANOTHER_MACHINE, STRICT, compare_runs

    tolerance = STRICT if strict else ANOTHER_MACHINE
    found = compare_runs(run, reference, tolerance)
    for line in found.moved:
        print(line)
    if found.skipped:
        print(f"Skipped, as their data has no public download: {', '.join(found.skipped)}.")
    print(f"{found.tables} tables compared; {len(found.moved)} things moved. {tolerance}")
    raise Exit(1 if found.moved else 0)


def init(folder: Annotated[Path, Argument(help="Where to put them.")]) -> None:
    """Copy the notebooks, params and a survey design, for you to edit."""
    from ctr_helpers.study.notebooks import copy_project

    copy_project(folder)
    print(f"Copied notebooks/, params/ and survey_design.yaml to {folder}.")
