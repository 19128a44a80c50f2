"""Each command and notebook at its usual size and at ten times that, on simulated data.

python benchmarks/scaling.py [--jobs fit,predict,recommend,survey,01,02,03,04,05,06,07]
"""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from ctr_helpers.data import demo_ads, demo_users, simulate_rows
from ctr_helpers.survey import simulate_responses

COMMANDS = {
    "fit": "fit log.csv --out model",
    "predict": "predict model rows.csv --out scores.csv",
    "recommend": "recommend model --users users.csv --ads ads.csv --out ads.jsonl",
    "survey": "survey responses.csv --out survey",
}
NOTEBOOK_SIZES = {
    "rows": 12_000,
    "stack_rows": 6000,
    "example_users": 10,
    "audience_users": 60,
    "simulated_per_group": 60,
}


def write_inputs(folder: Path, scale: int) -> None:
    tables = {
        "log": simulate_rows(20_000 * scale),
        "rows": simulate_rows(50_000 * scale, seed=1).drop(columns="click"),
        "users": demo_users(100 * scale),
        "ads": demo_ads(),
        "responses": simulate_responses(100 * scale),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)


def measure(job: str, folder: Path, scale: int) -> tuple[float, float]:
    """Seconds, start-up included, and a bound on peak GB: a child's peak starts at this process's size."""
    sizes = " ".join(f"--set {name}={size * scale}" for name, size in NOTEBOOK_SIZES.items())
    arguments = shlex.split(COMMANDS.get(job, f"run demo --only {job} {sizes}"))
    command, started = [Path(sys.executable).with_name("ctr-study"), *arguments], time.perf_counter()
    with (folder / "output.txt").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "output.txt").read_text())
    return time.perf_counter() - started, usage.ru_maxrss / 1e6


def main(jobs: str = "fit,predict,recommend,survey,01,02,03,04,05,06,07") -> None:
    """`predict` and `recommend` use the model of `fit`, and notebooks share their cache, as in real use."""
    with TemporaryDirectory() as usual, TemporaryDirectory() as large:
        folders = {1: Path(usual), 10: Path(large)}
        for scale, folder in folders.items():
            write_inputs(folder, scale)
        for job in jobs.split(","):
            (short, _), (long, peak) = (measure(job, folder, scale) for scale, folder in folders.items())
            growth = f"{long / short:.1f} x the time, in at most {peak:.2f} GB"
            print(f"{job:10}{short:6.1f} s;  at ten times: {growth}", flush=True)


if __name__ == "__main__":
    typer.run(main)
