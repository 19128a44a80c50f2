"""Run the tasks that the cache lacks, and store each result as it arrives."""

import shutil
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from ctr_helpers.files import atomic_path
from ctr_helpers.jobs.cluster import on_cluster
from ctr_helpers.jobs.keys import Known, fingerprint, library_versions

Result = dict[str, Any]
Task = Mapping[str, Any]
MODELS = "_models"  # in an entry: each model's key, and the bytes of its folder


def cached_map(
    function: Callable[..., Mapping[str, Any]],
    tasks: Sequence[Task],
    *,
    cache: Path,
    workers: int = 1,
    cluster: str | None = None,
    description: str = "fits",
    keep_models: bool = True,
    wants_gpu: Callable[[Task], bool] = lambda task: False,
) -> list[Result]:
    """`function(**task)` for each task, in order. It returns a dict of arrays, numbers and models.

    A model is anything with `save(folder)`. With `keep_models` it comes back as that folder.
    With `cluster`, a Ray address, tasks run there; else in `workers` processes that share the cores.
    Local tasks that want the GPU take turns in this process, as each process would load CUDA again.
    """
    known: Known = {}
    shared = [fingerprint(function), library_versions()]
    name = function.__name__.strip("<>")
    paths = [cache / f"{name}-{fingerprint([shared, task], known)}.npz" for task in tasks]
    results = {path: _load(path, keep_models) for path in paths}
    missing = {path: task for path, task in zip(paths, tasks, strict=True) if results[path] is None}
    if missing:
        if cluster:
            arriving = on_cluster(function, missing, cluster, wants_gpu)
        else:
            on_gpu = {path: task for path, task in missing.items() if wants_gpu(task)}
            others = {path: task for path, task in missing.items() if path not in on_gpu}
            arriving = chain(_locally(function, others, workers), _locally(function, on_gpu, 1))
        # The bar counts only what must run, so that its estimate of the time left is right.
        for path, result in tqdm(arriving, description, len(missing), mininterval=1, delay=2, smoothing=0):
            _store(path, result, keep_models)
            results[path] = _load(path, keep_models)
    return [dict(results[path] or {}) for path in paths]


def _locally(
    function: Callable[..., Any], tasks: dict[Path, Task], workers: int
) -> Iterator[tuple[Path, Any]]:
    # joblib replaces a worker whose memory has grown, which is harmless.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    parallel = Parallel(workers, return_as="generator_unordered", batch_size=1, pre_dispatch="n_jobs")
    if tasks:
        yield from parallel(delayed(_run)(function, path, task) for path, task in tasks.items())


def _run(function: Callable[..., Any], path: Path, task: Task) -> tuple[Path, Any]:
    return path, function(**task)


def _store(path: Path, result: Mapping[str, Any], keep_models: bool) -> None:
    """The arrays are written last, so that an entry which opens has all of its models."""
    models = {key: value for key, value in result.items() if hasattr(value, "save")}
    arrays = {key: value for key, value in result.items() if key not in models}
    sizes = []
    for number, (key, model) in enumerate(models.items()):
        folder = path.with_suffix("") / str(number)
        shutil.rmtree(folder, ignore_errors=True)
        if keep_models:
            model.save(folder)
        sizes.append((key, _size(folder) if keep_models else -1))
    with atomic_path(path) as temporary:
        np.savez(temporary, allow_pickle=False, **arrays, **{MODELS: np.array(sizes, str)})


def _load(path: Path, keep_models: bool) -> Result | None:
    """None if the entry is absent or damaged, or lacks a model that is wanted."""
    try:
        with path.open("rb") as file:
            result = dict(np.load(file, allow_pickle=False))
    except (OSError, ValueError, EOFError, BadZipFile):
        return None
    for number, (key, size) in enumerate(result.pop(MODELS)):
        folder = path.with_suffix("") / str(number)
        if _size(folder) == int(size):
            result[str(key)] = folder
        elif keep_models:
            return None
    return result


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
