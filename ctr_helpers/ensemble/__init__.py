"""Weighting, stacking, resampling, feature selection and calibration."""

from typing import TYPE_CHECKING

from ctr_helpers.lazy import on_first_use

if TYPE_CHECKING:
    from ctr_helpers.ensemble.auto import AutoClassifier
    from ctr_helpers.ensemble.catalogue import make_model, model_names, model_title, parse_model, variant_name
    from ctr_helpers.ensemble.softmax import SoftmaxEnsemble, softmax_weights
    from ctr_helpers.ensemble.stack import StackClassifier

__getattr__ = on_first_use(
    __name__,
    {
        "AutoClassifier": "auto",
        "SoftmaxEnsemble": "softmax",
        "StackClassifier": "stack",
        "softmax_weights": "softmax",
        **dict.fromkeys(
            ["make_model", "model_names", "model_title", "parse_model", "variant_name"], "catalogue"
        ),
    },
)
