"""Run the notebooks in batch, once or over a grid of parameters, or copy them for editing."""

import logging
import math
import os
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import chdir
from dataclasses import replace
from functools import partial
from itertools import product
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from ctr_helpers.errors import InputError
from ctr_helpers.files import check_folder
from ctr_helpers.jobs import fingerprint
from ctr_helpers.report.tables import Table
from ctr_helpers.study.folders import NUMBERED, PACKAGE, bundled, notebook_folder
from ctr_helpers.study.manifest import read_manifest, saved_table
from ctr_helpers.study.params import overlay
from ctr_helpers.study.params.reading import read_by
from ctr_helpers.study.run import Study

MOST_RUNS = 1000
SHARING_FITS = ("02", "03", "04")


class OwnKernel(AsyncKernelManager):
    """Ignores installed kernels, so that notebooks run on the calling interpreter."""

    def __init__(self, **options: Any) -> None:
        specs = KernelSpecManager(kernel_dirs=[])
        super().__init__(kernel_spec_manager=specs, transport_encryption="auto", **options)


class OneCoreKernel(OwnKernel):
    """For notebooks side by side, whose threads and progress bars would be in each other's way."""

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        alone = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TQDM_DISABLE": "1"}
        await super().start_kernel(**options, env=os.environ | alone)


def select_notebooks(root: Path, only: str | None) -> list[Path]:
    numbered = {path.name[:2]: path for path in sorted(notebook_folder(root).glob(NUMBERED))}
    wanted = [number.strip().zfill(2) for number in only.split(",")] if only else list(numbered)
    if unknown := [number for number in wanted if number not in numbered]:
        raise InputError(f"There is no notebook {unknown[0]!r}. Choose from {', '.join(numbered)}.")
    return [path for number, path in numbered.items() if number in wanted]


def run_notebooks(parameters: Mapping[str, Any], only: str | None = None) -> Path:
    """Run each notebook in a fresh kernel, and return the results folder."""
    study = Study("", **parameters)  # refuses bad parameters before any work
    notebooks = select_notebooks(study.root, only)
    if unread := _unread(study.changed, notebooks):
        print(f"Note: none of these notebooks reads {', '.join(unread)}.", file=sys.stderr)
    for folder in (study.results_dir, study.figures_dir, study.cache_dir):
        check_folder(folder)
    (study.results_dir / "notebooks").mkdir(parents=True, exist_ok=True)
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # it warns of each name not in the first cell
    run = partial(_run_in_turn, parameters=dict(parameters), folder=study.results_dir.resolve() / "notebooks")
    sharing = [path for path in notebooks if path.name.startswith(SHARING_FITS)]
    lanes = [[path] for path in notebooks if path not in sharing]
    if sharing:
        lanes.insert(0, sharing)
    with chdir(study.root):
        if study.params.side_by_side and len(lanes) > 1 and joblib.cpu_count() > 1:
            lanes.sort(key=lambda lane: lane[0].name.startswith("01"))  # the quickest goes last
            with ThreadPool(min(len(lanes), joblib.cpu_count())) as pool:
                pool.map(partial(run, kernel=OneCoreKernel), lanes, chunksize=1)
        else:
            run(notebooks, kernel=OwnKernel)
    return study.results_dir


def _run_in_turn(notebooks: Sequence[Path], parameters: dict[str, Any], folder: Path, kernel: type) -> None:
    for notebook in notebooks:
        print(f"{notebook.stem} ...\n", end="", flush=True)
        started = time.perf_counter()
        try:
            papermill.execute_notebook(
                notebook,
                folder / notebook.name,
                parameters,
                progress_bar=False,
                stderr_file=sys.stderr,
                request_save_on_cell_execute=False,
                extra_arguments=["--IPKernelApp.log_level=CRITICAL"],  # it logs its own shutdown as an error
                kernel_manager_class=kernel,
            )
        except DeadKernelError:
            raise InputError(
                f"The kernel of {notebook.name} died, usually because memory ran out. Lower `workers`"
                " or `rows`. A rerun resumes from the fits that finished."
            ) from None
        except papermill.PapermillExecutionError as error:
            if error.ename != InputError.__name__:
                raise
            raise InputError(error.evalue) from None
        print(f"{notebook.stem} took {time.perf_counter() - started:.0f} s\n", end="", flush=True)


def _unread(keys: Iterable[str], notebooks: Sequence[Path]) -> list[str]:
    return [key for key in keys if not any(key in read_by(path.stem) for path in notebooks)]


def sweep(parameters: dict[str, Any], grid: Mapping[str, Sequence[Any]], only: str | None = None) -> Path:
    """Run every combination of the grid's values, and write each table once with a column for each key."""
    if math.prod(map(len, grid.values())) > MOST_RUNS:
        raise InputError(f"This grid has over {MOST_RUNS:,} combinations. Sweep fewer values.")
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    runs = [overlay(parameters, point) for point in points]
    studies = [Study("", **run) for run in runs]  # refuses a bad value before any work
    notebooks = select_notebooks(studies[0].root, only)
    if unread := _unread(grid, notebooks):
        raise InputError(f"None of these notebooks reads {unread[0]!r}, so every run would be the same.")
    parts: dict[str, list[Table]] = defaultdict(list)
    for point, run in zip(points, runs, strict=True):
        print(", ".join(f"{key}={value}" for key, value in point.items()), flush=True)
        for name, table in _saved_tables(run_notebooks(run, only), notebooks).items():
            # A table may have a column of the key's name, such as `rows`, that means something else.
            frame = table.frame.rename(columns={key: f"{key} in the table" for key in point})
            cells = {
                key: str(value) if isinstance(value, list | dict) else value for key, value in point.items()
            }
            parts[name].append(replace(table, frame=frame.assign(**cells)[[*point, *frame]]))
    names = [study.name for study in studies]
    folder = studies[0].results_dir.with_name(f"{studies[0].params.profile}-sweep-{fingerprint(names)[:8]}")
    for name, tables in parts.items():
        same = len({table.caption for table in tables}) == 1
        caption = (
            tables[0].caption if same else f"{name}, over {', '.join(grid)}. Each run has its own caption."
        )
        frame = pd.concat([table.frame for table in tables], ignore_index=True)
        Table(frame, caption, any(table.simulated for table in tables)).save(folder / name)
    return folder


def _saved_tables(results: Path, notebooks: Sequence[Path]) -> dict[str, Table]:
    entries = read_manifest(results)
    outputs = [output for path in notebooks for output in entries[path.stem]["outputs"]]
    return {output["name"]: saved_table(results, output) for output in outputs if output["kind"] == "table"}


def copy_project(folder: Path) -> None:
    """Notebooks, params and a survey design. Nothing is overwritten."""
    sources = {
        folder / path.relative_to(bundled()): path
        for pattern in ("notebooks/*.ipynb", "params/*.yaml")
        for path in bundled().glob(pattern)
    } | {folder / "survey_design.yaml": PACKAGE / "survey/design.yaml"}
    if taken := [target for target in sources if target.exists()]:
        raise InputError(f"{taken[0]} exists already. Choose a new folder.")
    for target, source in sources.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
