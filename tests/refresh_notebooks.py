"""Rewrite notebooks' parameters cells and run them in place, to refresh the outputs that nbval compares."""

import re
import sys
from pathlib import Path

import nbclient
import nbformat

from ctr_helpers.study.notebooks import OwnKernel
from ctr_helpers.study.params import Params
from ctr_helpers.study.params.reading import read_by


def parameters_cell(notebook):
    lines = ["# Replace ... with a value, then run this cell and the next. ... takes the profile's value."]
    for name in read_by(notebook):
        value = '"demo"' if name == "profile" else "..."
        comment = (
            re.split("[.] |; more", Params.model_fields[name].description)[0]
            .removesuffix(".")
            .replace("`", "")
        )
        lines.append(f"{name} = {value}  # {comment}")
    return "\n".join(lines)


def refresh(path):
    notebook = nbformat.read(path, as_version=4)
    (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    cell.source = parameters_cell(path.stem)
    nbclient.NotebookClient(
        notebook,
        resources={"metadata": {"path": path.parent}},
        record_timing=False,
        coalesce_streams=True,
        kernel_manager_class=OwnKernel,
    ).execute()
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        print(path)
        refresh(path)
