"""Compare two runs' tables and verdicts, and name what moved."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.errors import InputError
from ctr_helpers.report.ledger import Finding
from ctr_helpers.report.tables import read_table_csv

TIMING = re.compile(r"\b(ms|seconds|latency)\b")


@dataclass(frozen=True)
class Tolerance:
    of_interval: float
    absolute: float
    relative: float
    aucs_only: bool = False

    def columns(self, table: pd.DataFrame) -> list[str]:
        if self.aucs_only:
            return [name for name in table if f"{name} low" in table and re.search("AUC|gain|lead", name)]
        return [name for name in table if not TIMING.search(name)]

    def __str__(self) -> str:
        if self.aucs_only:
            return (
                "The CPUs differ, so only AUCs and gains were compared. Each may move by"
                f" {self.of_interval:.0%} of its interval's width."
            )
        return (
            f"A number with an interval may move by {self.of_interval:.0%} of its width; any other, by"
            f" {self.absolute} or, above 1, by {self.relative:.1%}. Text and verdicts must be equal."
            " Timings are not compared."
        )

    def of(self, table: pd.DataFrame, name: str) -> pd.Series:
        size = abs(table[name].astype(float))
        plain = (self.relative * size).where(size > 1, self.absolute)
        stem = re.sub(r" (low|high|sd)$", "", name)
        if f"{stem} low" not in table or f"{stem} high" not in table:
            return plain
        width = (table[f"{stem} high"] - table[f"{stem} low"]).astype(float)
        return (self.of_interval * width + 1e-9).fillna(plain)


USUAL = Tolerance(0.25, 0.003, 0.01)
SAME_CPU = Tolerance(0.01, 0.0002, 0.001)
# Sums differ in their last digit between CPUs. Training magnifies that, and trees and rankings then jump.
ANOTHER_CPU = Tolerance(0.5, 0.003, 0.01, aucs_only=True)


@dataclass
class Differences:
    tolerance: Tolerance
    tables: int = 0
    moved: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def compare_runs(run: Path, reference: Path, strict: bool = False) -> Differences:
    """Over the notebooks that `run` has. A table whose data has no public download may be absent from it."""
    notebooks = _notebooks(run)
    earlier = {name: entry for name, entry in _notebooks(reference).items() if name in notebooks}
    tolerance = USUAL
    if strict:
        cpus = {entry["hardware"].get("cpu features") for entry in [*notebooks.values(), *earlier.values()]}
        tolerance = SAME_CPU if len(cpus) == 1 else ANOTHER_CPU
    new, old, found = _tables(notebooks), _tables(earlier), Differences(tolerance)
    for name in old | new:
        if name not in new and old[name].get("needs"):
            found.skipped.append(name)
        elif name not in new:
            found.moved.append(f"{name}: missing from this run")
        elif name not in old:
            found.moved.append(f"{name}: not in the reference")
        else:
            found.tables += 1
            after, before = (read_table_csv(folder / f"{name}.csv") for folder in (run, reference))
            found.moved += [f"{name}: {line}" for line in _changes(after, before, tolerance)]
    now, then = _verdicts(notebooks, tolerance), _verdicts(earlier, tolerance)
    excused = {finding.claim for finding in _findings(earlier) if finding.tables & set(found.skipped)}
    for claim in then | now:
        if claim[0] not in excused and now.get(claim) != then.get(claim):
            change = f"{then.get(claim, 'absent')} -> {now.get(claim, 'absent')}"
            found.moved.append(f"ledger: {': '.join(claim)}: {change}")
    return found


def _notebooks(folder: Path) -> dict[str, Any]:
    if not (folder / "manifest.json").is_file():
        raise InputError(f"{folder} is not a run's results folder: it has no manifest.json.")
    return json.loads((folder / "manifest.json").read_bytes())["notebooks"]


def _tables(notebooks: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {
        output["name"]: output
        for entry in notebooks.values()
        for output in entry["outputs"]
        if output["kind"] == "table" and not output["name"].endswith("latency")
    }


def _findings(notebooks: dict[str, Any]) -> list[Finding]:
    return [
        Finding.from_record(record) for entry in notebooks.values() for record in entry.get("findings", [])
    ]


def _verdicts(notebooks: dict[str, Any], tolerance: Tolerance) -> dict[tuple[str, ...], str]:
    verdicts: dict[tuple[str, ...], str] = {}
    for finding in _findings(notebooks):
        verdicts[finding.claim,] = finding.verdict
        for check in [] if tolerance.aucs_only else finding.checks:
            verdicts[finding.claim, check.what] = ", ".join(filter(None, [check.direction, check.size]))
    return verdicts


def _changes(new: pd.DataFrame, old: pd.DataFrame, tolerance: Tolerance) -> Iterator[str]:
    if not tolerance.columns(old):
        return
    if list(new.columns) != list(old.columns) or len(new) != len(old):
        yield f"its rows or columns changed, from {old.shape} to {new.shape}"
        return
    labels = old.select_dtypes(exclude="number").iloc[:, :3].astype(object).fillna("").astype(str)
    for name in tolerance.columns(old):
        if all(pd.api.types.is_numeric_dtype(table[name]) for table in (new, old)):
            before, after = old[name].astype(float), new[name].astype(float)
            near = abs(after - before) <= tolerance.of(old, name)
            same = near | (after == before) | (after.isna() & before.isna())
        else:
            same = old[name].astype(object).map(str) == new[name].astype(object).map(str)
        for row in np.flatnonzero(~same):
            where = ", ".join(labels.iloc[row]) or f"row {row + 1}"
            yield f"{name} of {where}: {_short(old[name][row])} -> {_short(new[name][row])}"


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
