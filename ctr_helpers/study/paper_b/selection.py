"""The rankings of features that paper B compares with SHAP's. Each takes training rows alone."""

import warnings

import numpy as np
import pandas as pd
from sklearn.feature_selection import mutual_info_classif

from ctr_helpers.ensemble.resampling import encoder_of, label_codes


def at_random(X: pd.DataFrame, seed: int) -> list[str]:
    return list(X.columns[np.random.default_rng(seed).permutation(X.shape[1])])


def by_variance(X: pd.DataFrame) -> list[str]:
    """The variance of label codes grows with their number, so this favours fields with many values."""
    return _best_first(label_codes(encoder_of(X), X).var())


def by_mutual_information(X: pd.DataFrame, y: np.ndarray, seed: int) -> list[str]:
    """Values seen once count as one value: apart, each would seem to give its row's label away."""
    encoder = encoder_of(X, min_count=2)
    discrete = X.columns.isin(list(encoder.vocabularies))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # ids are no regression target
        information = mutual_info_classif(
            label_codes(encoder, X), y, discrete_features=discrete, random_state=seed
        )
    return _best_first(pd.Series(information, X.columns))


def _best_first(score: pd.Series) -> list[str]:
    return list(score.sort_values(ascending=False, kind="stable").index)
