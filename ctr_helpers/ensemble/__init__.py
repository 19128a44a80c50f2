"""Weighting, stacking, resampling, feature selection and calibration."""

from ctr_helpers.ensemble.auto import AutoClassifier
from ctr_helpers.ensemble.catalogue import load_estimator, make_model, model_title, save_estimator
from ctr_helpers.ensemble.softmax import SoftmaxEnsemble, softmax_weights

__all__ = [
    "AutoClassifier",
    "SoftmaxEnsemble",
    "load_estimator",
    "make_model",
    "model_title",
    "save_estimator",
    "softmax_weights",
]
