"""Compare two runs' tables, and name what moved."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.errors import InputError
from ctr_helpers.report.tables import read_table_csv

ABSOLUTE, RELATIVE, OF_INTERVAL = 0.003, 0.01, 0.25
TOLERANCES = (
    f"A number with an interval may move by {OF_INTERVAL:.0%} of its width; any other, by {ABSOLUTE}"
    f" or, above 1, by {RELATIVE:.0%}. Text and verdicts must be equal. Timings are not compared."
)
TIMING = re.compile(r"\b(ms|seconds|latency)\b")


def compare_runs(run: Path, reference: Path) -> tuple[int, list[str]]:
    """How many tables both runs have, and a line for each thing that moved in the notebooks that ran."""
    notebooks = _notebooks(run)
    earlier = {name: entry for name, entry in _notebooks(reference).items() if name in notebooks}
    (new, now), (old, before) = _tables_and_verdicts(notebooks), _tables_and_verdicts(earlier)
    moved = [f"{name}: missing from this run" for name in old if name not in new]
    moved += [f"{name}: not in the reference" for name in new if name not in old]
    shared = [name for name in new if name in old]
    for name in shared:
        tables = (read_table_csv(folder / f"{name}.csv") for folder in (run, reference))
        moved += [f"{name}: {line}" for line in _changes(*tables)]
    for claim in before | now:
        if now.get(claim) != before.get(claim):
            moved.append(f"ledger: {claim}: {before.get(claim, 'absent')!r} -> {now.get(claim, 'absent')!r}")
    return len(shared), moved


def _notebooks(folder: Path) -> dict[str, Any]:
    if not (folder / "manifest.json").is_file():
        raise InputError(f"{folder} is not a run's results folder: it has no manifest.json.")
    return json.loads((folder / "manifest.json").read_text())["notebooks"]


def _tables_and_verdicts(notebooks: dict[str, Any]) -> tuple[list[str], dict[str, str]]:
    outputs = [output for entry in notebooks.values() for output in entry["outputs"]]
    names = [output["name"] for output in outputs if output["kind"] == "table"]
    tables = [name for name in names if not name.endswith("latency")]
    return tables, {row["claim"]: row["verdict"] for entry in notebooks.values() for row in entry["claims"]}


def _changes(new: pd.DataFrame, old: pd.DataFrame) -> Iterator[str]:
    if list(new.columns) != list(old.columns) or len(new) != len(old):
        yield f"its rows or columns changed, from {old.shape} to {new.shape}"
        return
    labels = old.select_dtypes(exclude="number").iloc[:, :3].fillna("").astype(str)
    for name in (name for name in old.columns if not TIMING.search(name)):
        if all(pd.api.types.is_numeric_dtype(table[name]) for table in (new, old)):
            before, after = old[name].astype(float), new[name].astype(float)
            same = (
                (abs(after - before) <= _tolerance(old, name))
                | (after == before)
                | (after.isna() & before.isna())
            )
        else:
            same = old[name].astype(object).map(str) == new[name].astype(object).map(str)
        for row in np.flatnonzero(~same):
            where = ", ".join(labels.iloc[row]) or f"row {row + 1}"
            yield f"{name} of {where}: {_short(old[name][row])} -> {_short(new[name][row])}"


def _tolerance(table: pd.DataFrame, name: str) -> pd.Series:
    size = abs(table[name].astype(float))
    plain = (RELATIVE * size).where(size > 1, ABSOLUTE)
    stem = re.sub(r" (low|high|sd)$", "", name)
    if f"{stem} low" not in table or f"{stem} high" not in table:
        return plain
    return (OF_INTERVAL * (table[f"{stem} high"] - table[f"{stem} low"]).astype(float) + 1e-9).fillna(plain)


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
