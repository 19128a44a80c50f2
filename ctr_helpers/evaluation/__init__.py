"""Metrics, significance and SHAP."""

from ctr_helpers.evaluation.intervals import (
    Estimate,
    Interval,
    auc_estimates,
    calibration_ratio,
    mean_interval,
)
from ctr_helpers.evaluation.metrics import auc, reliability, scores
from ctr_helpers.evaluation.significance import delong, holm

__all__ = [
    "Estimate",
    "Interval",
    "auc",
    "auc_estimates",
    "calibration_ratio",
    "delong",
    "holm",
    "mean_interval",
    "reliability",
    "scores",
]
