"""SMOTE before the split: a LEAKY protocol, kept only to show what it does to a score.

It yields scores, never a model, and notebook 05 is its only user.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xgboost

from ctr_helpers.data.splits import random_split
from ctr_helpers.ensemble.resampling import check_smote, encoder_of, label_codes, resample, smote
from ctr_helpers.ensemble.stacking import Recipe, Stacker
from ctr_helpers.ensemble.stacking_folds import Parts


class LeakyScores(NamedTuple):
    y: np.ndarray  # the labels of the leaky test set
    p: np.ndarray
    synthetic: np.ndarray  # which of its rows SMOTE made
    unseen: np.ndarray  # probabilities for the real test rows, which neither SMOTE nor any model saw


def leaky_stack(stacker: Stacker, parts: Parts) -> LeakyScores:
    """Balance the training and validation rows together, split them afresh, and run the same stack."""
    real = np.concatenate([parts.y, parts.y_valid])
    check_smote(real, parts.X.shape[1], hours=stacker.smote_hours)
    X, y = resample(pd.concat([parts.X, parts.X_valid]), real, "smote", stacker.seed)
    split = random_split(y, stacker.seed)
    stack = stacker.fit(Parts.of(X, y, split).also_scoring(parts.X_test), {"leaky": Recipe()})["leaky"]
    p, unseen = np.split(stack.test, [len(split.test)])
    return LeakyScores(y[split.test], p, split.test >= len(real), unseen)


def lone_xgboost(
    X: pd.DataFrame, y: np.ndarray, leaky: bool, rounded: bool, seed: int
) -> dict[str, np.ndarray]:
    """Test labels and scores of one untuned XGBoost on label codes, with SMOTE before or after the split."""
    encoder = encoder_of(X)
    codes = label_codes(encoder, X)
    if leaky:
        codes, y = smote(codes, y, seed)
    split = random_split(y, seed)
    train, labels = codes.iloc[split.seen], y[split.seen]
    if not leaky:
        train, labels = smote(train, labels, seed)
    decimals = dict.fromkeys(encoder.vocabularies, 0) if rounded else {}
    train, test = (rows.round(decimals).to_numpy() for rows in (train, codes.iloc[split.test]))
    model = xgboost.XGBClassifier(random_state=seed).fit(train, labels)
    return {"y": y[split.test], "p": model.predict_proba(test)[:, 1]}
