"""The committed real-data runs. `make test` also holds the demo's tables to the copy made with them."""

from pathlib import Path

import numpy as np
import pytest

from ctr_helpers.report.ledger import Finding
from ctr_helpers.study.manifest import read_manifest, saved_table
from ctr_helpers.study.params import load_params
from ctr_helpers.study.params.reading import read_by
from ctr_helpers.study.run_report import paper_index

ROOT = Path(__file__).parents[2]
RUNS = {"reference": "paper", "reference-grid": "grid", "reference/demo": "demo"}


def manifest(run):
    return read_manifest(ROOT / "results" / run)


def test_the_index_points_at_files_that_its_notebook_made():
    notebooks = manifest("reference")
    made = {(name[:2], output["name"]) for name, entry in notebooks.items() for output in entry["outputs"]}
    for row in paper_index():
        assert row.get("files") or row["note"]
        assert {(row["notebook"], name) for name in row.get("files", [])} <= made, row


@pytest.mark.parametrize(("run", "profile"), RUNS.items())
def test_a_committed_run_has_todays_parameters(run, profile):
    today = load_params(ROOT, {"profile": profile})[0].identity()
    assert len(manifest(run)) == (1 if profile == "grid" else 7)
    for notebook, entry in manifest(run).items():
        read = {key: value for key, value in today.items() if key in read_by(notebook)}
        assert entry["parameters"] == read, f"{run} is stale: run `make reference`"


@pytest.mark.parametrize("run", ["reference", "reference-grid"])
def test_every_output_is_committed(run):
    for output in (output for entry in manifest(run).values() for output in entry["outputs"]):
        folder, suffixes = ("results", "csv tex") if output["kind"] == "table" else ("figures", "pdf png")
        assert all((ROOT / folder / run / f"{output['name']}.{end}").is_file() for end in suffixes.split())


@pytest.mark.parametrize("run", RUNS)
def test_every_checks_number_stands_in_the_table_that_it_names(run):
    entries = manifest(run).values()
    tables = {out["name"]: out for entry in entries for out in entry["outputs"] if out["kind"] == "table"}
    findings = [Finding.from_record(record) for entry in entries for record in entry["findings"]]
    checks = [check for finding in findings for check in finding.checks]
    assert checks
    for check in checks:
        cells = saved_table(ROOT / "results" / run, tables[check.table]).frame.select_dtypes("number")
        assert np.isclose(cells.astype(float), check.value, rtol=1e-6, atol=1e-9).any(), check
