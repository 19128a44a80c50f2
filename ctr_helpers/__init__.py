"""Cold-start click-through prediction: the package behind the ctr-study notebooks."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `ctr-study --help` does not wait for PyTorch.
_HOMES = {
    "CTRClassifier": "training",
    "InputError": "errors",
    "analyse_survey": "survey",
    "fit_log": "predictor",
    "load_model": "predictor",
    "read_log": "data",
    "recommend": "rerank",
    "register": "models",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
