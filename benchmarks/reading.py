"""From a file in Avazu's form to an encoded matrix: ctr-study beside pandas with LabelEncoder.

    python benchmarks/reading.py --rows 400000 4000000

Each reader runs in its own process, in turn. The file is simulated.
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
from full_log import write_avazu

from ctr_helpers.data import Encoder, read_log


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
