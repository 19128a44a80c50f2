"""Run tasks on a Ray cluster. Code, data and results travel through Ray, so workers need no shared disk."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.errors import InputError
from ctr_helpers.jobs.keys import PACKAGE, library_versions

RETRIES = 3  # when a worker dies; an error in the task itself is not retried


def on_cluster(
    function: Callable[..., Any], tasks: Mapping[Path, Mapping[str, Any]], address: str
) -> Iterator[tuple[Path, Any]]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise InputError("`cluster` needs Ray: install this project with its [cluster] extra.") from None
    if not ray.is_initialized():
        try:
            ray.init(address, runtime_env={"py_modules": [str(PACKAGE)]}, logging_level=logging.WARNING)
        except ConnectionError as error:
            raise InputError(f"Cannot reach a Ray cluster at {address}: {error}") from None
    gpus = min(1, ray.cluster_resources().get("GPU", 0))
    remote = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=RETRIES)(_run)
    large = {
        id(value): value
        for task in tasks.values()
        for value in task.values()
        if isinstance(value, pd.DataFrame | np.ndarray)
    }
    sent = {key: ray.put(value) for key, value in large.items()}  # once, however many tasks share it
    running = {
        remote.remote(
            function, library_versions(), **{key: sent.get(id(value), value) for key, value in task.items()}
        ): path
        for path, task in tasks.items()
    }
    while running:
        (done,), _ = ray.wait(list(running))
        try:
            yield running.pop(done), ray.get(done)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error


def _run(function: Callable[..., Any], versions: dict[str, str], /, **task: Any) -> Any:
    # The result is cached under the caller's versions. A CUDA build may differ from it after the "+".
    ours = library_versions()
    for name in versions.keys() & ours.keys():
        if ours[name].split("+")[0] != versions[name].split("+")[0]:
            raise InputError(
                f"A worker has {name} {ours[name]}, not {versions[name]}: install constraints.txt there."
            )
    return function(**task)
