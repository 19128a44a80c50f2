"""The record of a run: what went in, what ran it, and what came out."""

import glob
import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import torch

from ctr_helpers.files import atomic_path
from ctr_helpers.jobs import fingerprint, library_versions
from ctr_helpers.report.tables import Table, read_table_csv
from ctr_helpers.training.hardware import choose_device, has_bf16


def environment(device: str) -> dict[str, Any]:
    chosen = choose_device(device)
    return {
        "versions": {"python": platform.python_version(), "ctr-study": version("ctr-study")}
        | library_versions(),
        "hardware": {
            "system": f"{platform.system()} {platform.machine()}",
            "cpu": torch.cpu.get_capabilities().get("cpu_name"),
            "cpu features": fingerprint(sorted(torch.cpu.get_capabilities().items()))[:8],
            "cores": joblib.cpu_count(),
            "bf16": has_bf16(torch.device("cpu")),
            "gpu": torch.cuda.get_device_name(chosen) if chosen.type == "cuda" else None,
        },
    }


def read_manifest(results: Path) -> dict[str, Any]:
    """Each notebook's entry."""
    path = results / "manifest.json"
    return json.loads(path.read_bytes())["notebooks"] if path.exists() else {}


def saved_table(results: Path, output: dict[str, Any]) -> Table:
    frame = read_table_csv(results / f"{output['name']}.csv", output["text"])
    return Table(frame.drop(columns="simulated", errors="ignore"), output["caption"], output["simulated"])


def record_notebook(results: Path, figures: Path, notebook: str, entry: dict[str, Any]) -> None:
    """Replace one notebook's entry, and remove the files that only its earlier run made."""
    entries = read_manifest(results)
    earlier = {(output["kind"], output["name"]) for output in entries.get(notebook, {}).get("outputs", [])}
    entries[notebook] = entry
    current = {(output["kind"], output["name"]) for made in entries.values() for output in made["outputs"]}
    for kind, name in earlier - current:
        for stale in (results if kind == "table" else figures).glob(f"{glob.escape(name)}.*"):
            stale.unlink()
    with atomic_path(results / "manifest.json") as temporary:
        manifest = {"run": results.name, "notebooks": dict(sorted(entries.items()))}
        temporary.write_text(json.dumps(manifest, indent=1) + "\n")
