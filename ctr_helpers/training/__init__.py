"""One training loop, and the scikit-learn estimators around it."""

from ctr_helpers.training.base import Estimator
from ctr_helpers.training.classifier import CTRClassifier
from ctr_helpers.training.linear import LinearClassifier
from ctr_helpers.training.trees import RateTreeClassifier, TreeClassifier
