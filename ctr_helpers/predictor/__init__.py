"""A whole log to a saved model, and back to scores."""

from ctr_helpers.predictor.fitting import fit_log
from ctr_helpers.predictor.model import Predictor, load_model
from ctr_helpers.predictor.scoring import predict_file
from ctr_helpers.predictor.store import check_destination, model_files
