"""One training loop, and the scikit-learn estimators around it."""

from typing import TYPE_CHECKING

from ctr_helpers.lazy import on_first_use
from ctr_helpers.training.base import Estimator
from ctr_helpers.training.hierarchical import HierarchicalClassifier

if TYPE_CHECKING:
    from ctr_helpers.training.classifier import CTRClassifier
    from ctr_helpers.training.linear import LinearClassifier
    from ctr_helpers.training.trees import RateTreeClassifier, TreeClassifier

__getattr__ = on_first_use(
    __name__,
    {
        "CTRClassifier": "classifier",
        "LinearClassifier": "linear",
        "RateTreeClassifier": "trees",
        "TreeClassifier": "trees",
    },
)
