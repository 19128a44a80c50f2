"""What a notebook holds while it runs: parameters, logs, the cache, and where its outputs go."""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from filelock import FileLock
from pandas.api.types import infer_dtype

from ctr_helpers import data
from ctr_helpers.data import Log
from ctr_helpers.errors import InputError
from ctr_helpers.jobs import Result, cached_map, fingerprint
from ctr_helpers.report.ledger import Erratum, Finding, Ledger
from ctr_helpers.report.style import Picture, save_figure
from ctr_helpers.report.tables import SIMULATED, Table, tidy
from ctr_helpers.study.folders import find_root
from ctr_helpers.study.manifest import environment, record_notebook
from ctr_helpers.study.params import load_params
from ctr_helpers.study.params.reading import read_by
from ctr_helpers.study.placing import placed, run_hardware, wants_gpu
from ctr_helpers.study.run_report import RunReport

SIMULATED_ROWS = 20_000


class Study:
    def __init__(self, notebook: str, /, **overrides: Any) -> None:
        self.notebook, self.root = notebook, find_root()
        self.params, self.name, self.changed = load_params(self.root, overrides)
        folder = self.params.data or os.environ.get("CTR_DATA")
        self.data_dir = self.root / Path(folder).expanduser() if folder else None
        out = self.root / Path(self.params.out or os.environ.get("CTR_OUT", "")).expanduser()
        self.results_dir, self.figures_dir = out / "results" / self.name, out / "figures" / self.name
        self.cache_dir = out / ".cache"
        self._logs: dict[str, Log] = {}
        self._outputs: dict[tuple[str, str], dict[str, Any]] = {}
        self._findings: dict[str, Finding] = {}
        self._errata: dict[str, Erratum] = {}
        self._samplings: list[str] = []
        self._timings: list[dict[str, Any]] = []
        self._started = time.perf_counter()

    def __repr__(self) -> str:
        read = read_by(self.notebook)
        changed = ", ".join(f"{key}={value!r}" for key, value in self.changed.items() if key in read)
        text = f"Study of {self.notebook} under the profile {self.params.profile!r}"
        text += f", with {changed}." if changed else "."
        if unread := [key for key in self.changed if key not in read]:
            text += f" This notebook does not read {', '.join(unread)}."
        return text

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

    @cached_property
    def hardware(self) -> dict[str, str]:
        return run_hardware(self.params)

    def log(self, name: str) -> Log:
        if name not in self._logs:
            rows = self.params.rows or self.params.sample_rows.get(name)
            self._logs[name] = self.sample(name, rows, self.params.seed)
        return self._logs[name]

    def sample(self, name: str, rows: int | None, seed: int) -> Log:
        """A fresh sample of one of the run's logs."""
        own = self.params.log
        if own and name == own.name:
            options = own.model_dump(exclude={"path", "name", "allow"})
            options |= {table: self.root / options[table] for table in ("users", "ads") if options[table]}
            log = data.read_log(self.root / own.path, rows=rows, seed=seed, **options)
            if log.weight is not None:
                raise InputError(f"{own.path} counts impressions, and the study needs one row for each.")
            data.check_leaks(log, "all", own.allow)  # notebook 05 uses every column
            return replace(log, name=name)
        if name == "simulated":
            return data.simulate(rows or SIMULATED_ROWS, seed)
        if self.params.source == "kaggle":
            return data.read_kaggle(name, self.data_dir, rows, seed)
        return data.read_log(data.public_sample(name, self.data_dir, self.cache_dir), rows=rows, seed=seed)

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
        self,
        function: Callable[..., Any],
        tasks: Sequence[Mapping[str, Any]],
        description: str = "fits",
        keep_models: bool | None = None,
    ) -> list[Result]:
        """`function(**task)` for each task: cached, in parallel and with a progress bar.

        A model in the returned dict comes back as the folder that holds it.
        """
        params, started = self.params, time.perf_counter()
        results = cached_map(
            function,
            [placed(dict(task), self.hardware) for task in tasks],
            cache=self.cache_dir / "fits",
            workers=self.workers,
            cluster=params.cluster,
            description=description,
            keep_models=params.keep_models if keep_models is None else keep_models,
            wants_gpu=wants_gpu,
        )
        timing = {
            "step": description,
            "tasks": len(tasks),
            "seconds": round(time.perf_counter() - started, 1),
        }
        if all("seconds" in result for result in results):  # also counts fits that came from the cache
            timing["seconds of fitting"] = round(sum(float(result["seconds"]) for result in results), 1)
        self._timings.append(timing)
        return results

    def table(
        self,
        frame: pd.DataFrame | pd.Series,
        name: str,
        caption: str,
        simulated: bool | None = None,
        needs: str | None = None,
    ) -> Table:
        """Save as CSV and LaTeX. `needs` names data with no public download, so that `verify` may skip it."""
        frame = tidy(frame)
        if frame.empty:
            return Table(frame, f"Nothing to show for: {caption}")
        output = self._note("table", name, " ".join([caption, *self._samplings]), simulated)
        # So that the report does not read the id 007 as 7.
        output["text"] = [name for name in frame if infer_dtype(frame[name].astype(object)) == "string"]
        output["needs"] = needs
        table = Table(frame, output["caption"], output["simulated"])
        table.save(self.results_dir / name)
        return table

    def figure(
        self, figure: Any, name: str, caption: str, simulated: bool | None = None, width: float | None = None
    ) -> Picture:
        """Save a Figure, an Axes or a seaborn grid as PDF and PNG. `width` is in inches."""
        figure = figure.figure
        if width:
            figure.set_figwidth(width)
        if figure.canvas.manager:  # pyplot would show it a second time
            from matplotlib import pyplot

            pyplot.close(figure)
        simulated = self._note("figure", name, caption, simulated)["simulated"]
        save_figure(figure, self.figures_dir / name, bool(simulated))
        return Picture(
            figure, self.figures_dir / f"{name}.png", SIMULATED + caption if simulated else caption
        )

    def findings(self, findings: Iterable[Finding], simulated: bool | None = None) -> Ledger:
        """Enter main claims in the report's ledger. Simulated data gives no verdict."""
        simulated = self.simulated if simulated is None else simulated
        findings = [replace(finding, simulated=simulated) for finding in findings]
        self._findings |= {finding.claim: finding for finding in findings}
        return Ledger(findings)

    def errata(self, errata: Sequence[Erratum]) -> Table:
        """Enter published figures that do not follow from each other in the report's errata."""
        self._errata |= {erratum.where: erratum for erratum in errata}
        return Erratum.table(errata)

    def finish(self) -> Path:
        """Enter this notebook in the run's manifest and report. Returns the results folder, under `out`."""
        read = read_by(self.notebook)
        entry = {
            "parameters": {key: value for key, value in self.params.identity().items() if key in read},
            "data": {
                name: {"rows": len(log), "fingerprint": fingerprint(log.frame)}
                for name, log in self._logs.items()
            },
            **environment(self.params.device if "device" in read and not self.params.cluster else "cpu"),
            "seconds": round(time.perf_counter() - self._started, 1),
            "timings": self._timings,
            "outputs": list(self._outputs.values()),
            "findings": [asdict(finding) for finding in self._findings.values()],
            "errata": [asdict(erratum) for erratum in self._errata.values()],
        }
        with FileLock(self.cache_dir / "manifest.lock"):  # notebooks may finish side by side
            record_notebook(self.results_dir, self.figures_dir, self.notebook, entry)
            RunReport(self.results_dir, self.figures_dir, self.root).write()
        return Path("results", self.name)

    def _note(self, kind: str, name: str, caption: str, simulated: bool | None) -> dict[str, Any]:
        if Path(name).name != name or name in ("", "..", "ledger", "errata"):
            raise InputError(f"A {kind} cannot be named {name!r}: give a plain file name of your own.")
        simulated = self.simulated if simulated is None else simulated
        self._outputs[kind, name] = {"kind": kind, "name": name, "caption": caption, "simulated": simulated}
        return self._outputs[kind, name]
