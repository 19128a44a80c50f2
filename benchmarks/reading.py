"""From a file in Avazu's form to an encoded matrix: ctr-study beside pandas with LabelEncoder.

    python benchmarks/reading.py --rows 400000 4000000

Each reader runs in its own process, in turn. The simulated file has Avazu's shape and no signal.
"""

import argparse
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from ctr_helpers.data import Encoder, read_log
from ctr_helpers.data.datasets import AVAZU

FULL_ROWS, CHUNK = 40_428_967, 500_000
# Of the order of the full file's distinct values, from C1 to C21.
VALUES = [
    7,
    7,
    4700,
    7700,
    26,
    8500,
    560,
    36,
    2_700_000,
    6_700_000,
    8200,
    5,
    4,
    2600,
    8,
    9,
    435,
    4,
    68,
    172,
    60,
]


def write_avazu(path: Path, rows: int) -> None:
    random, digits = np.random.default_rng(0), np.frombuffer(b"0123456789abcdef", np.uint8)
    with path.open("wb") as file:
        file.write(",".join(AVAZU.header).encode() + b"\n")
        for start in range(0, rows, CHUNK):
            size = min(CHUNK, rows - start)
            hour = (start + np.arange(size)) * 240 // rows
            columns = {
                "id": random.integers(2**64, size=size, dtype=np.uint64),
                "click": (random.random(size) < 0.17).astype(np.int8),
                "hour": 14102100 + hour // 24 * 100 + hour % 24,
            }
            for name, count in zip(AVAZU.header[3:], VALUES, strict=True):
                # Device ids grow with the log and have a long tail; other ids have a heavy head.
                is_device = count > 10_000
                count = max(count * rows // FULL_ROWS, 1) if is_device else count
                rank = (count * random.random(size) ** (2 if is_device else 6)).astype(np.uint64)
                columns[name] = rank
                if name.startswith(("site", "app")) or name in ("device_id", "device_ip", "device_model"):
                    code = (rank + 1) * 2654435761 % 2**32
                    if name == "device_id":
                        code[random.random(size) < 0.82] = 0xA99F214A
                    nibbles = code[:, None] >> np.arange(28, -1, -4, dtype=np.uint64) & 15
                    columns[name] = pa.array(digits[nibbles].view("S8").ravel()).cast(pa.string())
            csv.write_csv(
                pa.table(columns), file, csv.WriteOptions(include_header=False, quoting_style="none")
            )


def with_ctr_study(path: Path) -> int:
    X = read_log(path).features("all")
    return len(Encoder.fit(X).transform(X))


def with_pandas(path: Path) -> int:
    from sklearn.preprocessing import LabelEncoder

    frame = pd.read_csv(path, dtype=str).drop(columns=["id", "click"])
    return len(np.column_stack([LabelEncoder().fit_transform(frame[name]) for name in frame]))


READERS = {"ctr-study": with_ctr_study, "pandas": with_pandas}


def measure(reader: str, path: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak GB."""
    if reader == "pandas":
        import sklearn.preprocessing  # noqa: F401  (not part of the timing)
    wall, cpu = time.perf_counter(), time.process_time()
    READERS[reader](path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return time.perf_counter() - wall, time.process_time() - cpu, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[400_000])
    parser.add_argument("--readers", nargs="+", choices=READERS, default=list(READERS))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for rows in options.rows:
        runs = {reader: [] for reader in options.readers}
        with (
            TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
        ):
            path = Path(folder) / "train.csv"
            pool.submit(write_avazu, path, rows).result()
            for reader in options.readers * options.repeats:
                runs[reader].append(pool.submit(measure, reader, path).result())
        medians = {name: list(map(statistics.median, zip(*run, strict=True))) for name, run in runs.items()}
        table = pd.DataFrame(medians, index=["seconds", "CPU seconds", "peak GB"])
        if len(runs) == 2:
            table["ratio"] = table["pandas"] / table["ctr-study"]
        print(f"{rows:,} rows\n{table.round(2)}\n", flush=True)


if __name__ == "__main__":
    main()
