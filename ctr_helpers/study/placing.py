"""Give each task's networks the run's device and precision, so that the cache's keys hold them."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.base import clone

from ctr_helpers.jobs.cluster import ask_cluster
from ctr_helpers.study.params import Params
from ctr_helpers.training import Estimator
from ctr_helpers.training.hardware import device_setting, resolved_hardware


def run_hardware(params: Params) -> dict[str, str]:
    """As this machine resolves "auto", or as a node of the cluster does."""
    asked = {"device": device_setting(params.device), "precision": params.precision}
    if not params.cluster:
        return resolved_hardware(**asked)
    return ask_cluster(params.cluster, resolved_hardware, **asked)


def placed(value: Any, hardware: Mapping[str, str]) -> Any:
    """A task, or a part of one, in which every "auto" device and precision is `hardware`'s."""
    if isinstance(value, Estimator) and hasattr(value, "device"):
        return clone(value).set_params(**placed(value.get_params(deep=False), hardware))
    if not isinstance(value, dict):
        return value
    return {
        key: hardware[key] if key in hardware and item == "auto" else placed(item, hardware)
        for key, item in value.items()
    }


def wants_gpu(task: Mapping[str, Any]) -> bool:
    return any(device.startswith("cuda") for device in _devices(task))


def _devices(value: Any) -> Iterator[str]:
    if isinstance(value, Estimator):
        value = vars(value)
    if isinstance(value, Mapping):
        yield str(value.get("device", ""))
        for item in value.values():
            yield from _devices(item)
