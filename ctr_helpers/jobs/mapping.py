"""Run the tasks that the cache lacks, and store each result as it arrives."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from ctr_helpers.files import atomic_path
from ctr_helpers.jobs.cluster import on_cluster
from ctr_helpers.jobs.keys import code_fingerprint, fingerprint

Arrays = dict[str, np.ndarray]
Task = Mapping[str, Any]


def cached_map(
    function: Callable[..., Mapping[str, Any]],
    tasks: Sequence[Task],
    *,
    cache: Path,
    workers: int = 1,
    cluster: str | None = None,
    description: str = "fits",
) -> list[Arrays]:
    """`function(**task)` for each task, in order. It must return a dict of arrays or numbers.

    With `cluster`, a Ray address, tasks run there; else in `workers` processes that share the cores.
    """
    code, known = code_fingerprint(function), dict[int, tuple[Any, str]]()
    paths = [cache / f"{function.__name__}-{fingerprint([code, task], known)}.npz" for task in tasks]
    missing = {path: task for path, task in zip(paths, tasks, strict=True) if not path.exists()}
    if missing:
        results = on_cluster(function, missing, cluster) if cluster else _locally(function, missing, workers)
        done = len(set(paths)) - len(missing)
        for path, result in tqdm(results, description, done + len(missing), initial=done, mininterval=1):
            with atomic_path(path) as temporary:
                np.savez(temporary, allow_pickle=False, **result)
    return [_load(path) for path in paths]


def _locally(
    function: Callable[..., Any], tasks: dict[Path, Task], workers: int
) -> Iterator[tuple[Path, Any]]:
    # joblib replaces a worker whose memory has grown, which is harmless.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    parallel = Parallel(workers, return_as="generator_unordered", batch_size=1, pre_dispatch="n_jobs")
    return parallel(delayed(_run)(function, path, task) for path, task in tasks.items())


def _run(function: Callable[..., Any], path: Path, task: Task) -> tuple[Path, Any]:
    return path, function(**task)


def _load(path: Path) -> Arrays:
    with np.load(path, allow_pickle=False) as saved:
        return dict(saved)
