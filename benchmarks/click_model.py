"""`fit`, `predict` and the API beside default CatBoost, in one run, on simulated rows.

python benchmarks/click_model.py [--rows 80000]
"""

import http.client
import json
import socket
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import typer
from catboost import CatBoostClassifier

from ctr_helpers import fit_log
from ctr_helpers.data import simulate_rows
from ctr_helpers.evaluation import auc

COMMAND = [sys.executable, "-c", "from ctr_helpers.cli import main; main()"]
CLIENTS, REQUESTS = 8, 150


def for_catboost(rows: pd.DataFrame) -> pd.DataFrame:
    """The fields of `profile`."""
    clock = {"hour": rows["time"].dt.hour, "weekday": rows["time"].dt.day_of_week}
    return rows.drop(columns=["time", "user_id", "click"]).assign(**clock).astype(str).astype(object)


def median_ms(score: Callable[[pd.DataFrame], object], batches: list[pd.DataFrame]) -> float:
    """Each batch is new to the model; the first only warms it up."""
    seconds = [timeit.timeit(lambda batch=batch: score(batch), number=1) for batch in batches]
    return 1000 * float(np.median(seconds[1:]))


def latencies(score: Callable[[pd.DataFrame], object], rows: pd.DataFrame) -> dict[str, float]:
    return {
        "1,000 rows, ms": median_ms(score, [rows[start : start + 1000] for start in range(0, 6000, 1000)]),
        "one row, ms": median_ms(score, [rows[at : at + 1] for at in range(-200, -1)]),
    }


def cold_predict(folder: Path) -> float:
    command = [*COMMAND, "predict", "model", "rows.csv", "--out", "p.csv"]
    runs = timeit.repeat(
        lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True), number=1, repeat=3
    )
    return float(np.median(runs))


def api_latencies(folder: Path, rows: pd.DataFrame) -> np.ndarray:
    """Milliseconds for one-row requests, from clients that never pause and share the server's machine."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    bodies = [json.dumps({"rows": [row]}) for row in rows.astype(str).to_dict("records")]

    def client(number: int) -> list[float]:
        connection, times = http.client.HTTPConnection("127.0.0.1", port), []
        for body in bodies[number::CLIENTS][:REQUESTS]:
            start = time.perf_counter()
            connection.request("POST", "/predict", body.encode(), {"content-type": "application/json"})
            assert b"p_click" in connection.getresponse().read()
            times.append(1000 * (time.perf_counter() - start))
        return times

    command = [*COMMAND, "api", "model", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            next(line for line in server.stderr if "running on" in line)
            with ThreadPoolExecutor(CLIENTS) as pool:
                return np.concatenate(list(pool.map(client, range(CLIENTS))))
        finally:
            server.terminate()


def main(rows: int = 80_000) -> None:
    log = simulate_rows(rows + 9000)
    train, test = log[:rows], log[rows:]
    results = {}

    start = time.perf_counter()
    fit_log(train)
    print(f"fit with its report: {time.perf_counter() - start:.1f} s", flush=True)
    start = time.perf_counter()
    model = fit_log(train, holdout=False)
    results["auto"] = {"fit, s": time.perf_counter() - start, **latencies(model.predict, test)}
    results["auto"]["AUC"] = auc(test["click"], model.predict(test))
    print(f"members: {', '.join(model.estimator.members_)}; {results['auto']}", flush=True)
    with TemporaryDirectory() as name:
        folder = Path(name)
        model.save(folder / "model")
        test[:100].to_csv(folder / "rows.csv", index=False)
        print(f"`ctr-study predict` on 100 rows, start-up included: {cold_predict(folder):.2f} s", flush=True)
        median, slowest = np.percentile(api_latencies(folder, test), [50, 99])
        print(f"API, {CLIENTS} clients: median {median:.0f} ms, 99th percentile {slowest:.0f} ms", flush=True)

    X, X_test = for_catboost(train), for_catboost(test)
    start = time.perf_counter()
    peer = CatBoostClassifier(verbose=False, allow_writing_files=False).fit(
        X, train["click"], cat_features=list(X)
    )
    results["CatBoost"] = {"fit, s": time.perf_counter() - start, **latencies(peer.predict_proba, X_test)}
    results["CatBoost"]["AUC"] = auc(test["click"], peer.predict_proba(X_test)[:, 1])
    table = pd.DataFrame(results)
    print(table.assign(ratio=table["auto"] / table["CatBoost"]).round(4).to_string())


if __name__ == "__main__":
    typer.run(main)
