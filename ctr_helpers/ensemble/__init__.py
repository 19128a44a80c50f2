"""Weighting, stacking, resampling, feature selection and calibration."""

from ctr_helpers.ensemble.auto import AutoClassifier
from ctr_helpers.ensemble.catalogue import make_model, model_names, model_title, parse_model, variant_name
from ctr_helpers.ensemble.softmax import SoftmaxEnsemble, softmax_weights
