"""The record of a run: what went in, what ran it, and what came out."""

import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import torch

from ctr_helpers.files import atomic_path
from ctr_helpers.jobs import library_versions
from ctr_helpers.training.hardware import has_bf16


def environment() -> dict[str, Any]:
    return {
        "versions": {"python": platform.python_version(), "ctr-study": version("ctr-study")}
        | library_versions(),
        "hardware": {
            "system": f"{platform.system()} {platform.machine()}",
            "cpu": torch.cpu.get_capabilities().get("cpu_name"),
            "cores": joblib.cpu_count(),
            "bf16": has_bf16(torch.device("cpu")),
            "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
        },
    }


def record_notebook(results: Path, figures: Path, notebook: str, entry: dict[str, Any]) -> None:
    """Replace one notebook's entry, and remove the files that only its earlier run made."""
    path = results / "manifest.json"
    entries = json.loads(path.read_text())["notebooks"] if path.exists() else {}
    earlier = {(output["kind"], output["name"]) for output in entries.get(notebook, {}).get("outputs", [])}
    entries[notebook] = entry
    current = {(output["kind"], output["name"]) for made in entries.values() for output in made["outputs"]}
    for kind, name in earlier - current:
        for stale in (results if kind == "table" else figures).glob(f"{name}.*"):
            stale.unlink()
    with atomic_path(path) as temporary:
        manifest = {"run": results.name, "notebooks": dict(sorted(entries.items()))}
        temporary.write_text(json.dumps(manifest, indent=1) + "\n")
