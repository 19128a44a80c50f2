"""Metrics, significance and SHAP."""

from ctr_helpers.evaluation.intervals import (
    Estimate,
    Interval,
    auc_estimates,
    mean_interval,
    proportion,
    ratio_of_sums,
)
from ctr_helpers.evaluation.metrics import auc, reliability, scores
from ctr_helpers.evaluation.significance import delong, holm
