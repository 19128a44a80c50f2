"""Run tasks on a Ray cluster. Code, data and results travel through Ray, so workers need no shared disk."""

import dataclasses
import logging
import math
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ctr_helpers.errors import InputError
from ctr_helpers.jobs.keys import PACKAGE, library_versions

RETRIES = 3  # when a worker dies; an error in the task itself is not retried
# A fit's peak memory, after benchmarks/full_log.py: the libraries, and so many times its rows.
BASE_BYTES, COPIES = 500e6, 4


def _connect(address: str) -> Any:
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
    return ray


def _bytes(value: Any) -> int:
    if isinstance(value, pd.DataFrame):
        return int(value.memory_usage().sum())
    if isinstance(value, np.ndarray):
        return value.nbytes
    if dataclasses.is_dataclass(value):
        value = tuple(vars(value).values())
    return sum(map(_bytes, value)) if isinstance(value, tuple) else 0


def resources(nodes: Sequence[Mapping[str, float]], size: int, tasks: int, wants_gpu: bool) -> dict[str, int]:
    """For one of `tasks`, with `size` bytes of rows: the cores that its memory or GPU would leave idle."""
    gpus, memory = int(wants_gpu), BASE_BYTES + COPIES * size
    nodes = [node for node in nodes if node.get("CPU") and node.get("GPU", 0) >= gpus]
    if not nodes:  # an autoscaler may yet start one
        return {"num_cpus": 1, "memory": int(memory), "num_gpus": gpus}
    memory = min(memory, max(node["memory"] for node in nodes))
    nodes = [node for node in nodes if node["memory"] >= memory]
    smallest = min(nodes, key=lambda node: node["CPU"])
    at_once = min(smallest["memory"] // memory, math.ceil(tasks / len(nodes)))
    if gpus:
        at_once = min(at_once, smallest["GPU"])
    return {"num_cpus": max(1, int(smallest["CPU"] // at_once)), "memory": int(memory), "num_gpus": gpus}


def ask_cluster(address: str, question: Callable[..., Any], device: str, **arguments: Any) -> Any:
    """One quick call on a node such as `device` would get."""
    ray = _connect(address)
    has_gpu = ray.cluster_resources().get("GPU", 0) >= 1
    job = ray.remote(num_gpus=int(has_gpu if device == "auto" else device != "cpu"))(question)
    try:
        return ray.get(job.remote(device=device, **arguments))
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error


def on_cluster(
    function: Callable[..., Any],
    tasks: Mapping[Path, Mapping[str, Any]],
    address: str,
    wants_gpu: Callable[[Mapping[str, Any]], bool],
) -> Iterator[tuple[Path, Any]]:
    ray = _connect(address)
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    large = {
        id(value): value
        for task in tasks.values()
        for value in task.values()
        if isinstance(value, pd.DataFrame | np.ndarray)
    }
    sent = {key: ray.put(value) for key, value in large.items()}  # once, however many tasks share it
    remote, running = ray.remote(max_retries=RETRIES)(_run), {}
    for path, task in tasks.items():
        asked = resources(nodes, _bytes(tuple(task.values())), len(tasks), wants_gpu(task))
        arguments = {key: sent.get(id(value), value) for key, value in task.items()}
        job = remote.options(**asked).remote(function, library_versions(), asked["num_cpus"], **arguments)
        running[job] = path
    while running:
        (done,), _ = ray.wait(list(running))
        try:
            yield running.pop(done), ray.get(done)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error


def _run(function: Callable[..., Any], versions: dict[str, str], cores: int, /, **task: Any) -> Any:
    # The result is cached under the caller's versions. A CUDA build may differ from it after the "+".
    ours = library_versions()
    for name in versions.keys() & ours.keys():
        if ours[name].split("+")[0] != versions[name].split("+")[0]:
            raise InputError(
                f"A worker has {name} {ours[name]}, not {versions[name]}: install constraints.txt there."
            )
    if "torch" in sys.modules:  # Ray reuses workers, which keep the threads of their first task
        sys.modules["torch"].set_num_threads(cores)
    with threadpool_limits(cores):
        return function(**task)
