"""A run's manifest, tables and figures as one self-contained page that opens on the ledger of claims."""

import json
from base64 import b64encode
from collections import Counter
from dataclasses import fields
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, PackageLoader
from PIL import Image

from ctr_helpers.files import atomic_path
from ctr_helpers.report import published
from ctr_helpers.report.claims import RULES, Claim
from ctr_helpers.report.tables import Table, read_table_csv


def paper_index() -> list[dict[str, Any]]:
    """Each table and figure of both papers, with the files that regenerate it or the reason that none can."""
    return yaml.safe_load(files(__package__).joinpath("index.yaml").read_text(encoding="utf-8"))


def write_report(results: Path, figures: Path) -> None:
    def file_of(output: dict[str, Any]) -> Path:
        return (
            results / f"{output['name']}.csv"
            if output["kind"] == "table"
            else figures / f"{output['name']}.png"
        )

    notebooks = json.loads((results / "manifest.json").read_text())["notebooks"]
    claims = [claim for entry in notebooks.values() for claim in entry["claims"]]
    claims.sort(key=lambda claim: claim["paper"])
    for entry in notebooks.values():  # someone may have deleted another notebook's files
        entry["outputs"] = [output for output in entry["outputs"] if file_of(output).is_file()]
    outputs = [output for entry in notebooks.values() for output in entry["outputs"]]
    names = [(output["kind"], output["name"]) for output in outputs]
    simulated_only = any("simulated" in entry["data"] for entry in notebooks.values())

    def table(output: dict[str, Any]) -> str:
        frame = read_table_csv(file_of(output), output["text"]).drop(columns="simulated", errors="ignore")
        return Table(frame, output["caption"], output["simulated"])._repr_html_()

    def picture(output: dict[str, Any]) -> tuple[str, int]:
        path = file_of(output)
        with Image.open(path) as image:
            return b64encode(path.read_bytes()).decode(), round(image.width * 0.6)

    template = Environment(loader=PackageLoader("ctr_helpers.report"), autoescape=True).get_template(
        "report.html"
    )
    page = template.render(
        run=results.name,
        notebooks=notebooks,
        claims=claims,
        tally=Counter(claim["verdict"] for claim in claims).most_common(),
        simulated_only=simulated_only,
        rules=RULES,
        published=published(),
        index=[
            row | {"found": [name for name in names if name[1] in row.get("files", [])]}
            for row in paper_index()
        ],
        table=table,
        picture=picture,
    )
    with atomic_path(results / "report.html") as path:
        path.write_text(page, encoding="utf-8")
    ledger = pd.DataFrame(claims, columns=[field.name for field in fields(Claim)])
    Table(ledger, "The papers' claims and our verdicts.", simulated_only).save(results / "ledger")
