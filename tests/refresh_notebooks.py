"""Run notebooks in place, to refresh the outputs that nbval compares."""

import sys
from pathlib import Path

import nbclient
import nbformat

from ctr_helpers.study.notebooks import OwnKernel

for path in map(Path, sys.argv[1:]):
    print(path)
    notebook = nbformat.read(path, as_version=4)
    resources = {"metadata": {"path": path.parent}}
    nbclient.NotebookClient(
        notebook,
        resources=resources,
        record_timing=False,
        coalesce_streams=True,
        kernel_manager_class=OwnKernel,
    ).execute()
    nbformat.write(notebook, path)
