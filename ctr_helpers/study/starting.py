"""The first call of every notebook."""

import os
import warnings
from collections.abc import MutableMapping
from types import EllipsisType
from typing import Any

from ctr_helpers.report.style import use_style
from ctr_helpers.study.params import Params
from ctr_helpers.study.params.reading import read_by
from ctr_helpers.study.run import Study

PLAIN = (str, int, float, list, tuple, dict, type(None), EllipsisType)
USERS_DEVICE = os.environ.get("CTR_DEVICE", "")
CAPTURED = "_captured_parameters"


def start(notebook: str, namespace: MutableMapping[str, Any]) -> Study:
    """Begin a notebook, with the values that its parameters cell left in `namespace`, its globals.

    They are taken out of it, so later variables never pass for parameters. A rerun reuses them.
    """
    if isinstance(namespace.get("profile"), str):  # the parameters cell has just run
        namespace[CAPTURED] = {name: namespace.pop(name) for name in _parameter_names(notebook, namespace)}
    given = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in namespace.get(CAPTURED, {}).items()
        if value is not ... or name not in Params.model_fields
    }
    warnings.filterwarnings("ignore", "IProgress not found")  # Hugging Face's libraries ask for widgets
    use_style()
    study = Study(notebook, **given)
    # So that loaded models and the language model follow the parameter too.
    device = study.params.device
    is_elsewhere = study.params.cluster and device != "cpu"
    os.environ["CTR_DEVICE"] = USERS_DEVICE if device == "auto" or is_elsewhere else device
    return study


def _parameter_names(notebook: str, namespace: MutableMapping[str, Any]) -> list[str]:
    """Those that the cell lists, and any made since its first line, which may be misspelt ones."""
    names = list(namespace)
    listed = [name for name in read_by(notebook) if name in namespace]
    added = [
        name
        for name in names[names.index("profile") :]
        if name.lower() in Params.model_fields
        or (isinstance(namespace[name], PLAIN) and not name.startswith("_") and not name.isupper())
    ]
    return list(dict.fromkeys(listed + added))
