"""The three ways to run a notebook, as users run them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
import papermill
import pytest

from ctr_helpers.errors import InputError
from ctr_helpers.study.folders import bundled
from ctr_helpers.study.manifest import read_manifest
from ctr_helpers.study.notebooks import OwnKernel, copy_project, run_notebooks, select_notebooks, sweep
from ctr_helpers.study.params.reading import read_by

BIN = Path(sys.executable).parent


def command(*words, cwd):
    return subprocess.run([BIN / words[0], *words[1:]], cwd=cwd, capture_output=True, text=True)


def test_the_command_papermill_and_run_all_give_the_same_numbers(tmp_path):
    copy_project(tmp_path)
    notebook = tmp_path / "notebooks/02_baselines.ipynb"
    run = command(
        "ctr-study",
        "run",
        "--only",
        "2",
        "--set",
        "rows=2000",
        "--set",
        "models=difm",
        "--out",
        "a",
        cwd=tmp_path,
    )
    assert run.returncode == 0, run.stderr
    mill = command(
        "papermill",
        notebook,
        os.devnull,
        "-f",
        "params/demo.yaml",
        "-p",
        "rows",
        "2000",
        "-p",
        "models",
        "difm",
        "-p",
        "out",
        "b",
        cwd=tmp_path,
    )
    assert mill.returncode == 0, mill.stderr
    edited = nbformat.read(notebook, as_version=4)
    edited.cells[1].source += '\nrows = 2000\nmodels = ["difm"]\nout = "c"'
    edited.cells *= 2  # Run All twice in one kernel
    for number, cell in enumerate(edited.cells):
        edited.cells[number] = nbformat.from_dict(cell | {"id": f"c{number}"})
    nbclient.execute(edited, cwd=notebook.parent, kernel_manager_class=OwnKernel)

    (first,), (second,), (third,) = ((tmp_path / out / "results").iterdir() for out in "abc")
    assert first.name == second.name == third.name != "demo"
    tables = [(folder / "baselines.csv").read_text() for folder in (first, second, third)]
    assert tables[0] == tables[1] == tables[2]
    entry = json.loads((first / "manifest.json").read_text())["notebooks"]["02_baselines"]
    assert (entry["parameters"]["rows"], entry["data"]["simulated"]["rows"]) == (2000, 2000)
    assert all(output["simulated"] for output in entry["outputs"])
    assert str(tmp_path) not in (first / "manifest.json").read_text() + (first / "report.html").read_text()


def test_a_bad_parameter_stops_the_command_before_any_work(tmp_path):
    run = command("ctr-study", "run", "--set", "seeeds=3", cwd=tmp_path)
    assert run.returncode == 1 and run.stderr.startswith(
        "Error: Unknown parameter 'seeeds'. Did you mean 'seeds'?"
    )
    assert not list(tmp_path.iterdir())


def test_help_imports_no_heavy_library():
    code = "import sys, ctr_helpers.cli; print({'torch', 'pandas', 'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_init_overwrites_nothing(tmp_path):
    copy_project(tmp_path)
    (tmp_path / "params/demo.yaml").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        copy_project(tmp_path)
    assert (tmp_path / "params/demo.yaml").read_text() == "mine"


def test_an_unknown_notebook_number_is_refused():
    with pytest.raises(InputError, match="no notebook '09'"):
        select_notebooks(bundled(), "2,9")


@pytest.mark.parametrize("path", select_notebooks(bundled(), None), ids=lambda path: path.stem)
def test_notebooks_are_thin_and_committed_with_outputs(path):
    cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in cells), "nbval compares nothing in an unexecuted cell"
    assert not any("def " in cell.source or "%reset" in cell.source for cell in cells)
    assert any(cell.source.endswith("study.finish()") for cell in cells)
    listed = papermill.inspect_notebook(path)
    assert list(listed) == read_by(path.stem), "run `make notebooks`"
    assert all(parameter["help"] for parameter in listed.values())


def test_a_sweep_gives_each_table_once_with_a_column_for_each_key(tmp_path):
    run = command("ctr-study", "sweep", "demo", "--over", "rows=600,900", "--only", "1", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    (folder,) = tmp_path.glob("results/demo-sweep-*")
    table = pd.read_csv(folder / "data_overview.csv")
    assert table["rows"].tolist() == table["rows in the table"].tolist() == [600, 900]
    assert table["simulated"].all() and (folder / "data_splits.tex").is_file()


@pytest.mark.parametrize(
    ("grid", "message"), [({"folds": [2, 3]}, "reads 'folds'"), ({"rows": [500, -1]}, "'rows' cannot be -1")]
)
def test_a_sweep_refuses_a_useless_or_bad_grid_before_any_work(grid, message, tmp_path):
    with pytest.raises(InputError, match=message):
        sweep({"profile": "demo", "out": str(tmp_path)}, grid, only="1")
    assert not list(tmp_path.iterdir())


def test_a_dead_kernel_is_explained(tmp_path, monkeypatch):
    copy_project(tmp_path)
    path = tmp_path / "notebooks/01_data_prep.ipynb"
    notebook = nbformat.read(path, as_version=4)
    notebook.cells[2].source = "import os\nos._exit(9)"
    nbformat.write(notebook, path)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="01_data_prep.ipynb died.*memory.*resumes"):
        run_notebooks({"profile": "demo"}, "1")


def test_notebooks_side_by_side_all_reach_the_manifest_and_a_failure_is_reported(tmp_path, monkeypatch):
    copy_project(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    for path in select_notebooks(tmp_path, "1,2,7"):
        notebook = nbformat.read(path, as_version=4)
        last = "import os\nassert os.environ['TQDM_DISABLE']\n"
        last += "raise InputError('no luck')" if path.name.startswith("07") else "study.finish()"
        notebook.cells[3:] = [nbformat.v4.new_code_cell(f"from ctr_helpers import InputError\n{last}")]
        nbformat.write(notebook, path)
    with pytest.raises(InputError, match="no luck"):
        run_notebooks({"profile": "demo"}, "1,2,7")
    assert list(read_manifest(tmp_path / "results/demo")) == ["01_data_prep", "02_baselines"]
