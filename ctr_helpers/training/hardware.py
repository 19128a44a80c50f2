"""Where a network runs, and in which precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from ctr_helpers.errors import InputError


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise InputError(f"device is {name!r}, but PyTorch finds no CUDA device. Use 'auto' or 'cpu'.")
    return torch.device(name)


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
