"""A simulated file in Avazu's form: prepare it, train DeepFM for one epoch, and score the test part.

    python benchmarks/full_log.py 40428967

It takes the study's own path. The file needs about 5 GB in the temporary folder at that size.
"""

import argparse
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from pyarrow import csv
from scipy.special import expit

from ctr_helpers.data import random_split, read_log
from ctr_helpers.data.datasets import AVAZU

FULL_ROWS, CHUNK = 40_428_967, 500_000
# About the full file's distinct values, from C1 to C21. Device ids and addresses are drawn from a pool
# that grows with the log, with a tail so long that about 9M occur at full size, and 4M of them twice.
POOL = 10_000_000
VALUES = [7, 7, 4700, 7700, 26, 8500, 560, 36, POOL, POOL, 8200, 5, 4, 2600, 8, 9, 435, 4, 68, 172, 60]
EFFECTS = {"site_id": 0.7, "app_id": 0.6, "C14": 0.6, "device_model": 0.3, "device_ip": 0.3}
HEX_PAIRS = np.array([f"{byte:02x}" for byte in range(256)], "S2")


def _chunk(start: int, rows: int, random: np.random.Generator) -> pa.Table:
    size = min(CHUNK, rows - start)
    ranks = {}
    for name, count in zip(AVAZU.header[3:], VALUES, strict=True):
        count, power = (max(POOL * rows // FULL_ROWS, 1), 8) if count == POOL else (count, 6)
        ranks[name] = (count * random.random(size) ** power).astype(np.uint32)
    logit = -2.1 + sum(weight * np.sin(1.7 * ranks[name]) for name, weight in EFFECTS.items())
    logit += 0.6 * np.cos(2.3 * ranks["site_category"]) * np.cos(1.3 * ranks["C21"])
    hour = (start + np.arange(size)) * 240 // rows
    columns = {
        "id": random.integers(2**64, size=size, dtype=np.uint64),
        "click": (random.random(size) < expit(logit)).astype(np.int8),
        "hour": 14102100 + hour // 24 * 100 + hour % 24,
        **ranks,
    }
    for name in AVAZU.header[5:14]:
        code = (ranks[name] + 1) * np.uint32(2654435761)
        if name == "device_id":
            code[random.random(size) < 0.82] = 0xA99F214A
        columns[name] = pa.array(HEX_PAIRS[code.astype(">u4").view(np.uint8)].view("S8")).cast(pa.string())
    return pa.table(columns)


def write_avazu(path: Path, rows: int) -> None:
    random, plain = np.random.default_rng(0), csv.WriteOptions(include_header=False, quoting_style="none")
    with path.open("wb") as file:
        file.write(",".join(AVAZU.header).encode() + b"\n")
        for start in range(0, rows, CHUNK):
            csv.write_csv(_chunk(start, rows, random), file, plain)


@contextmanager
def stage(name: str, rows: int) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(
        f"{name:18}{wall:7.1f} s{cpu:7.1f} CPU s{rows / wall:12,.0f} rows/s   peak {peak:.2f} GB", flush=True
    )


def main() -> None:
    from ctr_helpers.ensemble import make_model
    from ctr_helpers.evaluation import auc
    from ctr_helpers.training.scoring import score_rows

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int)
    rows = parser.parse_args().rows
    settings = {"embedding_dim": 16, "hidden": (400, 400, 400), "dropout": 0.0, "batch_size": 4096}
    # No early stop and no merging of equal rows: every training row is seen once.
    model = make_model("deepfm", **settings, max_epochs=1, patience=1000, merge_rows=False)
    with TemporaryDirectory() as folder:
        path = Path(folder) / "train.csv"
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:  # its memory is not ours
            pool.submit(write_avazu, path, rows).result()
        with stage("total", rows):
            with stage("read", rows):
                log = read_log(path)
            with stage("features and split", rows):
                X, split = log.features("bars"), random_split(log.y)
            with stage("encode and train", len(split.train)):
                is_training = np.zeros(len(X), bool)  # as weights, which spare a copy of X
                is_training[split.train] = True
                model.fit(X, log.y, is_training, validation=(X.iloc[split.valid], log.y[split.valid]))
            with stage("score", len(split.test)):
                p = score_rows(model, X, split.test)
    print(f"{rows:,} simulated rows, {log.y.mean():.1%} clicks, {X.shape[1]} fields,", end=" ")
    print(f"{sum(model.encoder_.sizes):,} ids; the log holds {log.frame.memory_usage().sum() / 1e9:.2f} GB.")
    print(f"Test AUC {auc(log.y[split.test], p):.4f}")


if __name__ == "__main__":
    main()
