"""Cold-start click-through prediction: the package behind the ctr-study notebooks."""

import os
import sys

from ctr_helpers.lazy import on_first_use

if sys.platform == "darwin":  # torch and xgboost each load their own OpenMP there, and two with threads crash
    os.environ.setdefault("OMP_NUM_THREADS", "1")

# Imported on first use, so that `ctr-study --help` does not wait for PyTorch.
_HOMES = {
    "CTRClassifier": "training",
    "InputError": "errors",
    "analyse_survey": "survey",
    "evaluate_log": "predictor",
    "fit_log": "predictor",
    "load_model": "predictor",
    "read_log": "data",
    "recommend": "rerank",
    "register": "models",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
