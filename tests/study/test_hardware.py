"""Devices, with a stand-in for the GPU."""

import os

import numpy as np
import pytest
import torch

from ctr_helpers.data import InputWarning, simulate
from ctr_helpers.ensemble import make_model
from ctr_helpers.errors import InputError
from ctr_helpers.jobs import cached_map, fingerprint
from ctr_helpers.study.placing import placed, wants_gpu
from ctr_helpers.study.starting import start
from ctr_helpers.training import Estimator, hardware

GPU = {"device": "cuda", "precision": "bf16"}


@pytest.fixture
def old_gpu(monkeypatch):
    def launch(*_, device):
        tried.append(device)
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore.")

    tried = []
    monkeypatch.setenv("CTR_DEVICE", "")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", launch)
    hardware._problem.cache_clear()
    yield tried
    hardware._problem.cache_clear()


def test_a_gpu_that_is_too_old_is_passed_over_aloud_or_refused(old_gpu):
    with pytest.warns(InputWarning, match="Running on the CPU: .*no kernel image"):
        assert hardware.choose_device().type == "cpu"
    with pytest.raises(InputError, match="cannot use the GPU"):
        hardware.choose_device("cuda")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    log, folder = simulate(300), tmp_path_factory.mktemp("model")
    make_model("deepfm", hidden=[4], max_epochs=1, device="cpu").fit(log.features("frozen"), log.y).save(
        folder
    )
    return folder


def test_a_notebooks_device_holds_for_loaded_models(saved, old_gpu, tmp_path, monkeypatch):
    monkeypatch.setattr("ctr_helpers.study.starting.use_style", lambda: None)
    start("02_baselines", {"profile": "demo", "device": "cpu", "out": str(tmp_path)})
    Estimator.load(saved)
    assert not old_gpu
    monkeypatch.setenv("CTR_DEVICE", "cuda:1")
    with pytest.raises(InputError, match="device is 'cuda:1'"):
        Estimator.load(saved)


def test_only_networks_keys_hold_the_hardware_and_only_they_want_a_gpu():
    tasks = {
        "network": {"estimator": make_model("difm")},
        "auto": {"estimator": make_model("auto")},
        "fold": {"models": {"DNN": make_model("dnn"), "XGBoost": make_model("xgboost")}},
        "trees": {"estimator": make_model("xgboost"), "y": np.zeros(3)},
    }
    others = [GPU | {"precision": "float32"}, GPU | {"device": "cpu"}]
    for name, task in tasks.items():
        keys = {fingerprint(placed(task, own)) for own in [GPU, *others]}
        assert len(keys) == (1 if name == "trees" else 3)
        assert wants_gpu(placed(task, GPU)) == (name != "trees")
        assert not wants_gpu(placed(task, others[1]))


def test_tasks_for_the_gpu_share_one_process(tmp_path):
    tasks = [{"device": device, "number": number} for number, device in enumerate(["cuda", "cpu"] * 2)]
    results = cached_map(
        lambda **_: {"pid": os.getpid()}, tasks, cache=tmp_path, workers=2, wants_gpu=wants_gpu
    )
    assert [result["pid"] == os.getpid() for result in results] == [True, False] * 2
