"""What a notebook holds while it runs: parameters, logs, the cache, and where its outputs go."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from filelock import FileLock
from IPython.display import Image, display
from matplotlib.figure import Figure
from pandas.api.types import infer_dtype

from ctr_helpers.data import Log
from ctr_helpers.jobs import Arrays, cached_map, fingerprint
from ctr_helpers.report.claims import NO_VERDICT, Claim
from ctr_helpers.report.html import write_report
from ctr_helpers.report.style import save_figure
from ctr_helpers.report.tables import SIMULATED, Table
from ctr_helpers.study.folders import find_root
from ctr_helpers.study.logs import load_log
from ctr_helpers.study.manifest import environment, record_notebook
from ctr_helpers.study.params import load_params


class Study:
    def __init__(self, notebook: str, /, **overrides: Any) -> None:
        self.notebook, self.root = notebook, find_root()
        self.params, self.name = load_params(self.root, overrides)
        data = self.params.data or os.environ.get("CTR_DATA")
        self.data_dir = self.root / Path(data).expanduser() if data else None
        out = self.root / Path(self.params.out or os.environ.get("CTR_OUT", "")).expanduser()
        self.results_dir, self.figures_dir = out / "results" / self.name, out / "figures" / self.name
        self.cache_dir = out / ".cache"
        self._logs: dict[str, Log] = {}
        self._outputs: dict[tuple[str, str], dict[str, Any]] = {}
        self._claims: dict[str, Claim] = {}
        self._samplings: list[str] = []
        self._timings: list[dict[str, Any]] = []
        self._started = time.perf_counter()

    @property
    def log_names(self) -> list[str]:
        return [self.params.log.name] if self.params.log else self.params.datasets

    @property
    def logs(self) -> dict[str, Log]:
        return {name: self.log(name) for name in self.log_names}

    @property
    def simulated(self) -> bool:
        """Whether any log read so far is simulated."""
        return any(log.simulated for log in self._logs.values())

    @property
    def workers(self) -> int:
        return self.params.workers or joblib.cpu_count()

    def log(self, name: str) -> Log:
        if name not in self._logs:
            self._logs[name] = load_log(name, self.params, self.root, self.data_dir, self.cache_dir)
        return self._logs[name]

    def at_most(self, parameter: str, rows: np.ndarray, what: str) -> np.ndarray:
        """`rows`, or as many at random as the parameter allows, which later tables' captions then say."""
        most = getattr(self.params, parameter)
        if not most or len(rows) <= most:
            return rows
        note = f"{what}: a random {most:,} of {len(rows):,} rows, as `{parameter}` asks."
        if note not in self._samplings:
            self._samplings.append(note)
            print(note)
        return np.sort(np.random.default_rng(self.params.seed).choice(rows, most, replace=False))

    def map(
        self, function: Callable[..., Any], tasks: Sequence[Mapping[str, Any]], description: str
    ) -> list[Arrays]:
        """`function(**task)` for each task: cached, in parallel and with a progress bar."""
        started = time.perf_counter()
        results = cached_map(
            function,
            tasks,
            cache=self.cache_dir / "fits",
            workers=self.workers,
            cluster=self.params.cluster,
            description=description,
        )
        seconds = round(time.perf_counter() - started, 1)
        timing = {"step": description, "tasks": len(tasks), "seconds": seconds}
        if all("seconds" in result for result in results):  # also counts fits that came from the cache
            timing["seconds of fitting"] = round(sum(float(result["seconds"]) for result in results), 1)
        self._timings.append(timing)
        return results

    def table(self, frame: pd.DataFrame, name: str, caption: str, simulated: bool | None = None) -> None:
        """Save as CSV and LaTeX, and show. The index is left out."""
        if frame.empty:
            print(f"Nothing to show for: {caption}")
            return
        caption = " ".join([caption, *self._samplings])
        table = Table(frame.reset_index(drop=True), caption, self._note("table", name, caption, simulated))
        text = [name for name in frame if infer_dtype(frame[name].astype(object)) == "string"]
        self._outputs["table", name]["text"] = text  # so that the report does not read the id 007 as 7
        table.save(self.results_dir / name)
        display(table)

    def figure(self, figure: Figure, name: str, caption: str, simulated: bool | None = None) -> None:
        """Save as PDF and PNG, and show."""
        simulated = self._note("figure", name, caption, simulated)
        save_figure(figure, self.figures_dir / name, simulated)
        width, alt = round(110 * figure.get_figwidth()), SIMULATED * simulated + caption
        display(Image((self.figures_dir / f"{name}.png").read_bytes(), width=width, alt=alt))
        print(alt)

    def claims(self, claims: Sequence[Claim], simulated: bool | None = None) -> None:
        """Enter claims in the report's ledger, and show them. Simulated data gives no verdict."""
        simulated = self.simulated if simulated is None else simulated
        claims = [replace(claim, verdict=NO_VERDICT) if simulated else claim for claim in claims]
        self._claims |= {claim.claim: claim for claim in claims}
        if claims:
            display(Table(pd.DataFrame(map(asdict, claims)), "Published claims and our verdicts.", simulated))

    def finish(self) -> None:
        """Enter this notebook in the run's manifest and report."""
        data = {
            name: {"rows": len(log), "fingerprint": fingerprint(log.frame)}
            for name, log in self._logs.items()
        }
        entry = {
            "parameters": self.params.identity(),
            "seeds": {"sample and split": self.params.seed, "training": list(range(self.params.seeds))},
            "data": data,
            **environment(),
            "seconds": round(time.perf_counter() - self._started, 1),
            "timings": self._timings,
            "outputs": list(self._outputs.values()),
            "claims": [asdict(claim) for claim in self._claims.values()],
        }
        with FileLock(self.cache_dir / "manifest.lock"):  # notebooks may finish side by side
            record_notebook(self.results_dir, self.figures_dir, self.notebook, entry)
            write_report(self.results_dir, self.figures_dir)
        out = Path(self.params.out or "")
        print(f"Tables are in {out / 'results' / self.name}, figures in {out / 'figures' / self.name}.")

    def _note(self, kind: str, name: str, caption: str, simulated: bool | None) -> bool:
        simulated = self.simulated if simulated is None else simulated
        self._outputs[kind, name] = {"kind": kind, "name": name, "caption": caption, "simulated": simulated}
        return simulated
