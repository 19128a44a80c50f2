"""Where a network runs, and in which precision."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch

from ctr_helpers.errors import InputError, InputWarning


def device_setting(name: str = "auto") -> str:
    """What "auto" leaves open, the variable CTR_DEVICE decides."""
    if name == "auto":
        name = os.environ.get("CTR_DEVICE") or name
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise InputError(f"The device must be auto, cpu or cuda, not {name!r}.")
    return name


def choose_device(name: str = "auto") -> torch.device:
    name = device_setting(name)
    if name == "auto":
        if not torch.cuda.is_available():
            return torch.device("cpu")
        if problem := _problem("cuda"):
            warnings.warn(f"Running on the CPU: {problem}", InputWarning, stacklevel=1)
        return torch.device("cpu" if problem else "cuda")
    if name != "cpu" and (problem := _problem(name)):
        raise InputError(f"device is {name!r}, but {problem} Use 'auto' or 'cpu'.")
    return torch.device(name)


@cache
def _problem(name: str) -> str:
    if name.startswith("cuda") and not torch.cuda.is_available():
        return "PyTorch finds no CUDA device."
    try:
        torch.ones(1, device=name).sum().item()  # a GPU that is too old for the build is "available" too
    except RuntimeError as error:
        return f"this build of PyTorch cannot use the GPU ({str(error).splitlines()[0]})."
    return ""


def resolved_hardware(device: str, precision: str) -> dict[str, str]:
    """What "auto" means on this machine. Each choice trains a slightly different network."""
    chosen = choose_device(device)
    if precision == "auto":
        precision = "bf16" if has_bf16(chosen) else "float32"
    return {"device": str(chosen), "precision": precision}


def has_bf16(device: torch.device) -> bool:
    """Whether the device multiplies bf16 in hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(capabilities.get(unit) for unit in ("avx512_bf16", "amx_bf16"))


def autocast(device: torch.device, precision: str) -> torch.autocast:
    enabled = precision == "bf16" or (precision == "auto" and has_bf16(device))
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Adam's moments for a dead unit decay to denormal numbers, on which Intel CPUs are many times slower."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)  # the switch is the thread's, so it would change NumPy too


def keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it reuses smaller ones and stops mapping them at each step."""
    np.empty(31 << 20, np.uint8)
