"""A whole log to a saved model, and back to scores."""

from typing import TYPE_CHECKING

from ctr_helpers.lazy import on_first_use
from ctr_helpers.predictor.model import Predictor, load_model
from ctr_helpers.predictor.scoring import predict_file
from ctr_helpers.predictor.store import check_destination, model_files

if TYPE_CHECKING:
    from ctr_helpers.predictor.fitting import fit_log
    from ctr_helpers.predictor.holdout import evaluate_log

__getattr__ = on_first_use(__name__, {"fit_log": "fitting", "evaluate_log": "holdout"})
