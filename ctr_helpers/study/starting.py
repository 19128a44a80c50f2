"""The first call of every notebook."""

import warnings
from collections.abc import Mapping
from typing import Any

from ctr_helpers.study.estimate import announce_time
from ctr_helpers.study.params import Params
from ctr_helpers.study.run import Study

PLAIN = (str, int, float, list, dict, type(None))  # what papermill can inject
IPYTHON_NAMES = ("In", "Out", "PAPERMILL_INPUT_PATH", "PAPERMILL_OUTPUT_PATH")


def start(notebook: str, namespace: Mapping[str, Any]) -> Study:
    """Begin a notebook. Each plain value in `namespace`, its globals, must be a parameter."""
    rerun = any(isinstance(value, Study) for value in namespace.values())  # later cells have added names
    overrides = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in namespace.items()
        if name in Params.model_fields
        or (isinstance(value, PLAIN) and not (rerun or name.startswith("_") or name in IPYTHON_NAMES))
    }
    warnings.filterwarnings("ignore", "IProgress not found")  # Hugging Face's libraries ask for widgets
    study = Study(notebook, **overrides)
    announce_time(study)
    return study
