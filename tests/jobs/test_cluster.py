"""A real two-node Ray cluster on loopback."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from ctr_helpers.data import random_split, simulate
from ctr_helpers.ensemble import make_model
from ctr_helpers.errors import InputError
from ctr_helpers.jobs import cached_map
from ctr_helpers.jobs.cluster import resources
from ctr_helpers.study.fit_task import fit_and_score
from ctr_helpers.study.run import Study


@pytest.fixture(scope="module")
def address():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Ray then takes 127.0.0.1 as its own address
        ray = pytest.importorskip("ray")
        from ray.cluster_utils import Cluster

        # Even with reporting off, Ray's API server asks cloud metadata addresses where it is running.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        assert ray.util.get_node_ip_address() == "127.0.0.1"
        node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 * 2**20}
        cluster = Cluster(
            initialize_head=True, head_node_args=node | {"include_dashboard": False, "no_monitor": True}
        )
        cluster.add_node(**node)
        yield cluster.address
        ray.shutdown()
        cluster.shutdown()


def test_a_cluster_gives_the_same_results_as_a_local_run(address, tmp_path):
    log = simulate(1500)
    small = {"embedding_dim": 4, "hidden": [8], "max_epochs": 2, "batch_size": 128, "precision": "float32"}
    shared = {"X": log.features("frozen"), "y": log.y, "split": random_split(log.y)}
    tasks = [{"estimator": make_model("deepfm_tr", **small, random_state=seed)} | shared for seed in range(3)]
    local = cached_map(fit_and_score, tasks, cache=tmp_path / "local")
    remote = cached_map(fit_and_score, tasks, cache=tmp_path / "remote", cluster=address)
    for here, there in zip(local, remote, strict=True):
        np.testing.assert_allclose(there["test"], here["test"], atol=1e-6)

    with pytest.raises(InputError, match="only one class"):
        cached_map(fit_and_score, [tasks[0] | {"y": 0 * log.y}], cache=tmp_path, cluster=address)


def test_both_nodes_work_and_a_killed_workers_task_is_retried(address, tmp_path):
    def die_once(marker, others):
        import ray

        if not Path(marker).exists():
            Path(marker).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        Path(f"{marker}.retried").touch()
        for _ in range(300):  # hold this node until the other task has one too
            if all(Path(f"{other}.retried").exists() for other in others):
                break
            time.sleep(0.1)
        return {"node": ray.get_runtime_context().get_node_id(), "ip": ray.util.get_node_ip_address()}

    markers = [str(tmp_path / name) for name in "ab"]
    tasks = [{"marker": marker, "others": markers} for marker in markers]
    results = cached_map(die_once, tasks, cache=tmp_path / "cache", cluster=address)
    assert len({str(result["node"]) for result in results}) == 2
    assert {str(result["ip"]) for result in results} == {"127.0.0.1"}


def test_a_task_gets_what_it_asks_for_and_the_clusters_hardware_is_in_its_key(address, tmp_path):
    def report(rows):
        import ray
        import torch

        return ray.get_runtime_context().get_assigned_resources() | {"threads": torch.get_num_threads()}

    study = Study("02", cluster=address, out=str(tmp_path), device="cpu")
    (result,) = study.map(report, [{"rows": np.zeros(1_000_000)}])
    assert (result["CPU"], result["threads"], result["memory"]) == (1, 1, 500e6 + 4 * 8e6)
    assert study.hardware == Study("02", device="cpu").hardware


NODE = {"CPU": 32, "memory": 64e9}


@pytest.mark.parametrize(
    ("nodes", "size", "tasks", "wants_gpu", "cores", "gpus"),
    [
        ([NODE] * 2, 1e6, 200, False, 1, 0),  # many small fits
        ([NODE] * 2, 1e6, 4, False, 16, 0),  # too few to fill the cores
        ([NODE] * 2, 3.5e9, 200, False, 8, 0),  # memory holds four at a time
        ([NODE], 1e12, 200, False, 32, 0),  # more than a node has must not wait for ever
        ([NODE, NODE | {"GPU": 2}], 1e6, 200, True, 16, 1),
        ([NODE, NODE | {"GPU": 2}], 1e6, 200, False, 1, 0),  # XGBoost leaves the GPUs alone
        ([NODE], 1e6, 200, True, 1, 1),  # it waits for a node with a GPU
        ([{"memory": 8e9}, NODE], 1e6, 1, False, 32, 0),  # a head node that runs no tasks
    ],
)
def test_resources(nodes, size, tasks, wants_gpu, cores, gpus):
    asked = resources(nodes, size, tasks, wants_gpu)
    assert (asked["num_cpus"], asked["num_gpus"]) == (cores, gpus)
    assert asked["memory"] == min(500e6 + 4 * size, 64e9)
