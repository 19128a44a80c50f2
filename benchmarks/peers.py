"""Training and scoring speed beside DeepCTR-Torch and torch-rechub. Needs the [bench] extra.

python benchmarks/peers.py [--suites paper,vocabulary,attention,digix] [--data DIR]
"""

import contextlib
import copy
import io
import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import torch._dynamo  # every optimizer imports it; keep that out of the timings
import typer
from contenders import CONTENDERS, Setup, our_classifier
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.preprocessing import LabelEncoder
from torch.optim.optimizer import register_optimizer_step_post_hook

from ctr_helpers.data import public_sample, random_split, read_log
from ctr_helpers.models import MODELS
from ctr_helpers.training.hardware import has_bf16

SHAPES = {
    "paper": Setup("", [8, 13, 44, 4, 4, 20, 70, 32, 3, 95, 240, 19, 6], width=32, batch=2086),
    "vocabulary": Setup("", [2_900_000, 820_000, *[3500] * 8, *[140] * 14], width=16, batch=4096),
}
Result = dict[str, float]


def synthetic(sizes: list[int], rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Long-tailed ids, and clicks from a hidden effect of each."""
    rng = np.random.default_rng(0)
    codes = np.column_stack([(size * rng.random(rows) ** 4).astype(np.int32) for size in sizes])
    return codes, (
        rng.random(rows) < expit(-1.7 + 0.4 * np.sin(codes * 12.9 + np.arange(len(sizes))).sum(1))
    ).astype(np.int8)


def throughput(name: str, setup: Setup, steps: int) -> Result:
    """Rows a second at the median step, which leaves out everyone's set-up and the machine's stalls."""
    rows, ticks = steps * setup.batch, []
    codes, y = synthetic(setup.sizes, rows + 5000)
    contender = CONTENDERS[name](setup)
    register_optimizer_step_post_hook(lambda *_: ticks.append(time.perf_counter()))
    contender.epoch(codes[:rows], y[:rows])
    speed = setup.batch / np.median(np.diff(ticks))
    return {"rows/s": speed, "AUC": roc_auc_score(y[rows:], contender.predict(codes[rows:]))}


def raw_rows(name: str, setup: Setup, X: pd.DataFrame, y: np.ndarray) -> Result:
    """From a DataFrame of text to a model stopped on validation rows, then scores for the test rows."""
    (train, valid, test), started = random_split(y), time.perf_counter()
    if name == "ours":
        model = our_classifier(setup).fit(X.iloc[train], y[train], validation=(X.iloc[valid], y[valid]))
        fitted = time.perf_counter()
        p = model.predict_proba(X.iloc[test])[:, 1]
    else:
        encoders = {field: LabelEncoder().fit(X[field]) for field in X}  # as the peers' examples do

        def encode(rows: np.ndarray) -> np.ndarray:
            return np.column_stack([encoders[field].transform(X[field].iloc[rows]) for field in X])

        peer = CONTENDERS[name](
            replace(setup, sizes=[len(encoder.classes_) for encoder in encoders.values()])
        )
        codes, valid_codes, losses = encode(train), encode(valid), []
        # Our stopping rule.
        while len(losses) < 20 and (not losses or len(losses) - 1 - np.argmin(losses) < 2):
            peer.epoch(codes, y[train])
            losses.append(log_loss(y[valid], peer.predict(valid_codes)))
            if losses[-1] == min(losses):
                best = copy.deepcopy(peer.network.state_dict())
        peer.network.load_state_dict(best)
        fitted = time.perf_counter()
        p = peer.predict(encode(test))
    scoring = len(test) / (time.perf_counter() - fitted)
    return {"fit seconds": fitted - started, "scored rows/s": scoring, "AUC": roc_auc_score(y[test], p)}


def multiply_peak(dtype: torch.dtype) -> Result:
    """The best rate over several shapes: a large square product is not always the fastest."""
    rates = []
    for rows, size in ((2048, 2048), (4096, 1024), (2086, 416)):
        a, b = torch.randn(rows, size).to(dtype), torch.randn(size, size).to(dtype)
        for _ in range(10):
            started = time.perf_counter()
            a @ b.T
            rates.append(2 * rows * size**2 / (time.perf_counter() - started) / 1e9)
    return {"GFLOP/s": max(rates)}


def flops_per_row(setup: Setup) -> Result:
    from torch.utils.flop_counter import FlopCounterMode

    model = MODELS[setup.model](len(setup.sizes), setup.width, setup.hidden, 0.0)
    with FlopCounterMode(display=False) as counter:
        e = torch.zeros(8, len(setup.sizes), setup.width, requires_grad=True)
        model(e, e.detach()[:, :, 0]).sum().backward()
    return {"flops": counter.get_total_flops() / 8}


def _child(function: Callable[..., Result], *arguments: object) -> Result:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return function(*arguments) | {"peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20}


def isolated(function: Callable[..., Result], *arguments: object) -> Result:
    """In a process of its own, so that peak memory is its alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(_child, function, *arguments).result()


def race(function: Callable[..., Result], setup: Setup, repeats: int, *arguments: object) -> pd.DataFrame:
    """Medians over alternating runs. Ours also runs in float32."""
    entries = {
        name: (name, setup) for name, contender in CONTENDERS.items() if setup.model in contender.models
    }
    entries["ours, float32"] = ("ours", replace(setup, precision="float32"))
    runs = [
        {"library": label} | isolated(function, name, replace(own, seed=seed), *arguments)
        for seed in range(repeats)
        for label, (name, own) in entries.items()
    ]
    return pd.DataFrame(runs).groupby("library", sort=False).median()


def show(title: str, table: pd.DataFrame) -> None:
    print(
        f"\n{title}\n{table.to_string(float_format=lambda x: f'{x:,.0f}' if x > 999 else f'{x:.4g}')}",
        flush=True,
    )


def main(
    suites: str = "paper,vocabulary,attention,digix",
    models: str = "deepfm,dcn_v2,fibinet,difm,mmoe",
    dropouts: str = "0,0.2",
    repeats: int = 3,
    steps: int = 12,
    data: Path | None = None,
) -> None:
    dtype = torch.bfloat16 if has_bf16(torch.device("cpu")) else torch.float32
    peak, plain = (isolated(multiply_peak, kind)["GFLOP/s"] for kind in (dtype, torch.float32))
    print(f"{torch.get_num_threads()} threads; peak {peak:.0f} GFLOP/s in {dtype}, {plain:.0f} in float32")
    for suite in suites.split(","):
        for model in models.split(","):
            setup = replace(SHAPES.get(suite, SHAPES["paper"]), model=model)
            if suite in SHAPES:
                for dropout in map(float, dropouts.split(",")):
                    table = race(throughput, replace(setup, dropout=dropout), repeats, steps)
                    table["ratio"] = table["rows/s"] / table.drop(["ours", "ours, float32"])["rows/s"].max()
                    used = table["rows/s"]["ours"] * isolated(flops_per_row, setup)["flops"] / 1e9 / peak
                    show(f"{suite}, {model}, dropout {dropout}: {used:.0%} of the matrix peak", table)
            elif suite == "attention":
                pair = [setup, replace(setup, model=f"{model}_tr")]
                runs = [
                    [isolated(throughput, "ours", one, steps)["rows/s"] for one in pair]
                    for _ in range(repeats)
                ]
                print(
                    f"{model}: -TR costs {np.divide(*np.median(runs, 0)):.2f} times its baseline", flush=True
                )
            else:
                log = read_log(public_sample("digix", data, Path(".cache")), rows=200_000)
                table = race(raw_rows, setup, repeats, log.features("frozen").astype("str").fillna(""), log.y)
                peers = table.drop(["ours", "ours, float32"])
                table["fit ratio"] = peers["fit seconds"].min() / table["fit seconds"]
                table["scoring ratio"] = table["scored rows/s"] / peers["scored rows/s"].max()
                show(f"200K raw DigiX rows, {model}", table)


if __name__ == "__main__":
    typer.run(main)
