import importlib.util
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ctr_helpers.data import random_split, simulate
from ctr_helpers.errors import InputError
from ctr_helpers.jobs import cached_map, fingerprint, keys
from ctr_helpers.study.fit_task import fit_and_score
from ctr_helpers.training import Estimator, LinearClassifier

JOB = """
import os, pathlib, signal

def square(x, diary):
    if x == 3 and os.environ.get("DIE"):
        os.kill(os.getpid(), signal.SIGKILL)
    with open(diary, "a") as file:
        file.write(f"{x} ")
    return {"value": x**POWER}
"""


def load_job(folder, power):
    path = folder / f"job_{power}.py"
    path.write_text(JOB.replace("POWER", str(power)))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module.square


def values(function, folder, xs, **options):
    tasks = [{"x": x, "diary": str(folder / "diary")} for x in xs]
    return [int(result["value"]) for result in cached_map(function, tasks, cache=folder / "cache", **options)]


def test_a_killed_run_resumes_from_its_finished_fits(tmp_path):
    square = load_job(tmp_path, 2)
    tasks = [{"x": x, "diary": str(tmp_path / "diary")} for x in (1, 2, 3, 4)]
    script = (
        "import job_2, pathlib; from ctr_helpers.jobs import cached_map;"
        f"cached_map(job_2.square, {tasks}, cache=pathlib.Path('cache'))"
    )
    killed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"DIE": "1"})
    assert killed.returncode == -signal.SIGKILL
    assert values(square, tmp_path, [4, 3, 2, 1]) == [16, 9, 4, 1]
    assert (tmp_path / "diary").read_text() == "1 2 4 3 "


def test_workers_keep_the_order_and_edited_code_is_run_again(tmp_path):
    assert values(load_job(tmp_path, 2), tmp_path, [5, 2, 5, 1], workers=2) == [25, 4, 25, 1]
    assert values(load_job(tmp_path, 3), tmp_path, [5, 2]) == [125, 8]


@pytest.mark.parametrize(
    ("file", "matters"),
    [
        ("models/difm.py", True),
        ("training/row_adam.py", True),
        ("data/values.py", True),
        ("report/style.py", False),
    ],
)
def test_the_key_follows_the_code_that_a_fit_runs(file, matters, tmp_path, monkeypatch):
    copy = shutil.copytree(keys.PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(keys, "PACKAGE", copy)
    before = fingerprint(fit_and_score)
    (copy / file).write_text((copy / file).read_text() + "\nEDITED = True\n")
    assert (fingerprint(fit_and_score) != before) == matters


def test_other_libraries_run_a_task_again(tmp_path, monkeypatch):
    square = load_job(tmp_path, 2)
    values(square, tmp_path, [2])
    values(square, tmp_path, [2])
    monkeypatch.setattr("ctr_helpers.jobs.mapping.library_versions", lambda: {"torch": "0"})
    values(square, tmp_path, [2])
    assert (tmp_path / "diary").read_text() == "2 2 "


CELL = """
import functools
import torch

SCALE = 2

@functools.cache
def helper(x):
    return x + 1

class Base(torch.nn.Module):
    def forward(self, x):
        return x * 3

class Mine(Base):
    hidden = (8,)

    def __init__(self):
        super().__init__()

    @torch.no_grad()
    def quiet(self):
        return 7

def job(x, power=1):
    return {"value": SCALE * helper(x) ** power + Mine()(x) + sum(n * 5 for n in [x])}
"""


def run_cell(source):
    names = {"__name__": "__main__"}
    exec(source, names)
    return names["job"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("SCALE = 2", "SCALE = 3"),
        ("x + 1", "x - 1"),
        ("x * 3", "x * 4"),
        ("(8,)", "(9,)"),
        ("return 7", "return 8"),
        ("power=1", "power=2"),
        ("n * 5", "n * 6"),
    ],
)
def test_the_key_follows_code_that_a_notebook_cell_defines(before, after):
    assert fingerprint(run_cell(CELL)) == fingerprint(run_cell("\n# moved down\n" + CELL))
    assert fingerprint(run_cell(CELL)) != fingerprint(run_cell(CELL.replace(before, after)))


def test_models_are_kept_on_request_and_damaged_entries_are_refitted(tmp_path):
    log = simulate(600)
    task = {
        "estimator": LinearClassifier(),
        "X": log.features("frozen"),
        "y": log.y,
        "split": random_split(log.y),
    }

    def run(**options):
        return cached_map(fit_and_score, [task], cache=tmp_path, **options)[0]

    assert "model" not in run(keep_models=False)
    for pattern in ("*.npz", "*/0/arrays.safetensors"):
        run()
        (file,) = tmp_path.glob(pattern)
        file.write_bytes(file.read_bytes()[:100])
        result = run()
        rows = task["X"].iloc[task["split"].test]
        np.testing.assert_allclose(
            Estimator.load(result["model"]).predict_proba(rows)[:, 1], result["test"], 1e-6
        )


def test_any_change_of_content_changes_the_fingerprint():
    frame = pd.DataFrame({"a": pd.Categorical(["x", "y", "x"]), "b": [1.0, 2.0, 3.0]})
    different = [
        frame, frame[::-1], frame.rename(columns={"a": "c"}), frame.assign(b=[1.0, 2.0, 3.5]),
        frame.assign(a=frame.a.cat.rename_categories({"y": "z"})),
        np.zeros(4), np.zeros((2, 2)), np.zeros(4, int), {"seed": 1}, {"seed": 2}, {"seed": "1"},
        [1, 2], [2, 1],
    ]  # fmt: skip
    assert len({fingerprint(value) for value in different}) == len(different)
    assert fingerprint({"X": frame}) == fingerprint({"X": frame.copy()})


def test_code_edited_under_a_live_kernel_is_refused(monkeypatch):
    monkeypatch.setitem(keys.MODIFIED_AT_IMPORT, keys.PACKAGE / "models/difm.py", 0)
    with pytest.raises(InputError, match="difm.py has changed since it was imported"):
        fingerprint(fit_and_score)
