"""One comparison of named predictions: metrics, paired gains, subsets and intervals."""

from ctr_helpers.evaluation.comparison import Comparison
from ctr_helpers.evaluation.intervals import (
    Estimate,
    Interval,
    mean_interval,
    proportion,
    ratio_of_sums,
)
from ctr_helpers.evaluation.metrics import auc, grouped_auc, log_loss, reliability, row_losses, scores
from ctr_helpers.evaluation.significance import delong, holm
