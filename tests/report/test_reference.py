"""The committed real-data run."""

import json
from pathlib import Path

from ctr_helpers.study.params import load_params
from ctr_helpers.study.run_report import paper_index

ROOT = Path(__file__).parents[2]
NOTEBOOKS = json.loads((ROOT / "results/reference/manifest.json").read_text())["notebooks"]


def test_the_index_points_at_files_that_its_notebook_made():
    made = {(name[:2], output["name"]) for name, entry in NOTEBOOKS.items() for output in entry["outputs"]}
    for row in paper_index():
        assert row.get("files") or row["note"]
        assert {(row["notebook"], name) for name in row.get("files", [])} <= made, row


def test_every_output_is_committed_and_was_made_with_the_paper_profile():
    paper = load_params(ROOT, {"profile": "paper"})[0]
    assert len(NOTEBOOKS) == 7
    for entry in NOTEBOOKS.values():
        assert all(
            entry["parameters"][key] == paper.identity()[key]
            for key in ("profile", "sample_rows", "seeds", "seed")
        )
        for output in entry["outputs"]:
            folder, suffixes = ("results", "csv tex") if output["kind"] == "table" else ("figures", "pdf png")
            assert all(
                (ROOT / folder / f"reference/{output['name']}.{end}").is_file() for end in suffixes.split()
            )
