"""A run as a short paper: the findings first, then a section for each notebook, then rules and records."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, PackageLoader
from markdown_it import MarkdownIt

from ctr_helpers.report.ledger import RULES, Erratum, Finding, Ledger
from ctr_helpers.report.page import Page
from ctr_helpers.report.tables import SIMULATED, Table
from ctr_helpers.study.folders import notebook_folder
from ctr_helpers.study.manifest import read_manifest, saved_table
from ctr_helpers.study.outline import Outline, Step
from ctr_helpers.study.quoted import published

LEAD_FIGURE = "attention_gain"
MARKDOWN = MarkdownIt("commonmark", {"html": False})
PARTS: Any = Environment(loader=PackageLoader(__package__), autoescape=True).get_template("parts.html").module


def paper_index() -> list[dict[str, Any]]:
    """Each table and figure of both papers, with the files that regenerate it or the reason that none can."""
    return yaml.safe_load(files(__package__).joinpath("index.yaml").read_bytes())


class RunReport:
    def __init__(self, results: Path, figures: Path, root: Path) -> None:
        self.results, self.figures, self.root = results, figures, root
        self.notebooks = read_manifest(results)
        self.findings: dict[str, list[Finding]] = {}
        for name, entry in self.notebooks.items():
            # Someone may have deleted another notebook's files.
            entry["outputs"] = [output for output in entry["outputs"] if self._file(output).is_file()]
            self.findings[name] = [Finding.from_record(record) for record in entry["findings"]]
        self.outputs = [output for entry in self.notebooks.values() for output in entry["outputs"]]
        self.page = Page(results / "report.html", "Cold-start click prediction: two papers, rerun")

    def write(self) -> None:
        """report.html, and the ledger and the errata as tables."""
        findings = [finding for own in self.findings.values() for finding in own]
        self._summary(findings)
        for name, entry in self.notebooks.items():
            outline = Outline.of(notebook_folder(self.root) / f"{name}.ipynb", entry["outputs"])
            self._section(name, outline)
        self._errata()
        self._rules(findings)
        self._index()
        self.page.write()

    def _file(self, output: dict[str, Any]) -> Path:
        if output["kind"] == "table":
            return self.results / f"{output['name']}.csv"
        return self.figures / f"{output['name']}.pdf"

    def _summary(self, findings: Sequence[Finding]) -> None:
        logs = {name: log for entry in self.notebooks.values() for name, log in entry["data"].items()}
        if "simulated" in logs:
            text = (
                "This run's click log is simulated. It shows the study at work, and gives no verdict on it."
            )
            self.page.text(text, warning=True)
        lead = [out for out in self.outputs if (out["kind"], out["name"]) == ("figure", LEAD_FIGURE)]
        figure = None
        if lead:
            figure = {
                "caption": _caption(lead[0]),
                "png": self.page.link(self.figures / f"{LEAD_FIGURE}.png"),
            }
        self.page.html(PARTS.summary(self.results.name, logs, findings, figure))

    def _section(self, notebook: str, outline: Outline) -> None:
        page = self.page
        page.heading(outline.title, anchor=notebook)
        page.html(MARKDOWN.render(outline.question))
        tables = {output["name"] for output in self.outputs if output["kind"] == "table"}
        for finding in self.findings[notebook]:
            page.html(PARTS.finding(finding, tables))
        # Only the evidence behind a verdict starts open.
        evidence = {name for finding in self.findings[notebook] for name in finding.tables}
        for part in outline.parts:
            if part.names:
                with page.part(part.heading or "Results", folded=not part.names & evidence):
                    for step in part.steps:
                        self._step(step)

    def _step(self, step: Step) -> None:
        """Its first figure, or else its first table, is open."""
        figures = [output for output in step.outputs if output["kind"] == "figure"]
        for output in step.outputs:
            name, folded = output["name"], output is not (figures or step.outputs)[0]
            if output["kind"] == "figure":
                self.page.figure(self.figures / name, _caption(output), folded)
            else:
                self.page.table(saved_table(self.results, output), self.results / name, folded or None)
        if step.outputs:
            self.page.html(MARKDOWN.render(step.reading))

    def _errata(self) -> None:
        errata = [Erratum(**record) for entry in self.notebooks.values() for record in entry["errata"]]
        if errata:
            table = Erratum.table(errata)
            table.save(self.results / "errata")
            self.page.heading("Errata", anchor="errata")
            self.page.text(
                "These slips of arithmetic are no part of any verdict. Each is graded by whether it would"
                " change one of its paper's conclusions, and none says how a figure came about."
            )
            self.page.table(table, self.results / "errata")

    def _rules(self, findings: Sequence[Finding]) -> None:
        self.page.heading("Rules", anchor="rules")
        self.page.html(PARTS.rules(RULES, published()))
        if findings:
            simulated = any(finding.simulated for finding in findings)
            table = Table(Ledger(findings).checks(), "The whole ledger: one row for each check.", simulated)
            table.save(self.results / "ledger")
            self.page.table(table, self.results / "ledger")

    def _index(self) -> None:
        self.page.heading("Index", anchor="index")
        rows = []
        for row in paper_index():
            found = [self._file(output) for output in self.outputs if output["name"] in row.get("files", [])]
            rows.append(row | {"links": {file.name: self.page.link(file) for file in found}})
        self.page.html(PARTS.index(rows))
        record = pd.DataFrame(
            {
                "notebook": name,
                "seconds": entry["seconds"],
                **{key: entry["hardware"][key] for key in ("cpu", "cores", "bf16", "gpu")},
            }
            for name, entry in self.notebooks.items()
        )
        caption = (
            "What ran; cached fits take no time. manifest.json has every parameter, fingerprint and version."
        )
        self.page.table(Table(record, caption), folded=True)


def _caption(output: dict[str, Any]) -> str:
    return SIMULATED + output["caption"] if output["simulated"] else output["caption"]
