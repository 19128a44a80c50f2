"""Run the notebooks in batch, or copy them for editing."""

import logging
import shutil
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from ctr_helpers.errors import InputError
from ctr_helpers.study.folders import PACKAGE, bundled
from ctr_helpers.study.run import Study


class OwnKernel(AsyncKernelManager):
    """Ignores installed kernels, so that notebooks run on the calling interpreter."""

    def __init__(self, **options: Any) -> None:
        specs = KernelSpecManager(kernel_dirs=[])
        super().__init__(kernel_spec_manager=specs, transport_encryption="auto", **options)


def select_notebooks(root: Path, only: str | None) -> list[Path]:
    found = sorted((root / "notebooks").glob("[0-9][0-9]_*.ipynb")) if (root / "params").is_dir() else []
    numbered = {path.name[:2]: path for path in found or sorted((bundled() / "notebooks").glob("*.ipynb"))}
    wanted = [number.strip().zfill(2) for number in only.split(",")] if only else list(numbered)
    if unknown := [number for number in wanted if number not in numbered]:
        raise InputError(f"There is no notebook {unknown[0]!r}. Choose from {', '.join(numbered)}.")
    return [path for number, path in numbered.items() if number in wanted]


def run_notebooks(parameters: Mapping[str, Any], only: str | None = None) -> Path:
    """Run each notebook in a fresh kernel, and return the results folder."""
    study = Study("", **parameters)  # refuses bad parameters before any work
    notebooks = select_notebooks(study.root, only)
    (study.results_dir / "notebooks").mkdir(parents=True, exist_ok=True)
    logging.getLogger("papermill").setLevel(logging.ERROR)  # it warns of each name not in the first cell
    for notebook in notebooks:
        print(notebook.stem, flush=True)
        started = time.perf_counter()
        try:
            papermill.execute_notebook(
                notebook,
                study.results_dir / "notebooks" / notebook.name,
                dict(parameters),
                cwd=study.root,
                progress_bar=False,
                stderr_file=sys.stderr,
                request_save_on_cell_execute=False,
                extra_arguments=["--IPKernelApp.log_level=CRITICAL"],  # it logs its own shutdown as an error
                kernel_manager_class=OwnKernel,
            )
        except papermill.PapermillExecutionError as error:
            if error.ename != InputError.__name__:
                raise
            raise InputError(error.evalue) from None
        print(f"  done in {time.perf_counter() - started:.0f} s", flush=True)
    return study.results_dir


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
