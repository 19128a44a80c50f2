"""Stage 3's time for one user: from a cold start, and in a warm process.

python benchmarks/reranking.py cold [--baseline CHECKOUT]
python benchmarks/reranking.py latency
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from ctr_helpers import fit_log
from ctr_helpers.data import demo_ads, demo_users, simulate_rows
from ctr_helpers.rerank import Recommender, demo

app = typer.Typer(add_completion=False)
BUDGET_MS = 50  # for 1,000 ads


@app.command()
def cold(baseline: Path | None = None) -> None:
    """The command with its defaults, for one user and the demo's ads; also from another checkout."""
    with tempfile.TemporaryDirectory() as folder:
        demo_users(1).to_csv(f"{folder}/users.csv", index=False)
        demo_ads().to_csv(f"{folder}/ads.csv", index=False)
        command = [sys.executable, "-c", "from ctr_helpers.cli import main; main()", "recommend"]
        command += ["--users", "users.csv", "--ads", "ads.csv", "--out", "out.jsonl"]
        for checkout in filter(None, [Path(__file__).parents[1], baseline]):
            environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
            started, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
            cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            print(f"{checkout}: {time.perf_counter() - started:.1f} s; {cpu:.1f} s of CPU")


def distinct_ads(count: int) -> pd.DataFrame:
    """Each has its own id and text, so nothing is saved on repeats."""
    ads = demo_ads().sample(count, replace=True, random_state=0).reset_index(drop=True)
    return ads.assign(
        ad_id=[f"ad{i}" for i in ads.index], text=ads["text"] + [f" Range {i}." for i in ads.index]
    )


@app.command()
def latency(sizes: str = "1000,10000", embedder: str = "minilm", users: int = 30) -> None:
    """One new user against a pool, with templates, in a warm process."""
    rows = []
    for size in map(int, sizes.split(",")):
        ads, log = distinct_ads(size), simulate_rows(max(10_000, 4 * size))
        log[["ad_id", "category"]] = ads[["ad_id", "category"]].iloc[log.index % size].to_numpy()
        options = {"features": demo.FEATURES.split(), "types": {"ad_id": "categorical"}, "holdout": False}
        models = {
            "text alone": None,
            "demo's ensemble": fit_log(log, model="ensemble", settings=demo.SETTINGS, **options),
            "paper-sized ensemble": fit_log(log, model="ensemble", settings={"max_epochs": 1}, **options),
            "auto": fit_log(log, **options),
        }
        for name, model in models.items():
            recommender = Recommender(model, ads, embedder=embedder, feedback=log[["ad_id", "click"]])
            for context in [{"slot": "top"}, {}][: 2 if model else 1]:
                clocks = []
                for user in demo_users(users + 1).to_dict("records"):
                    averaged = recommender.recommend(user, context).averaged_over
                    clocks.append((time.perf_counter(), time.process_time()))
                wall, cpu = 1000 * np.median(np.diff(clocks, axis=0), axis=0)
                rows.append((size, name, ",".join(averaged), wall, cpu, wall / (BUDGET_MS * size / 1000)))
    columns = ["ads", "model", "averaged over", "median ms", "CPU ms", "of budget"]
    print(pd.DataFrame(rows, columns=columns).round(2).to_string(index=False))


if __name__ == "__main__":
    app()
