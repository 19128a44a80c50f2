"""Notebook 03's positive control: a simulated log on which attention must help.

A click is likely when the ad's topic is the user's interest. Each value alone says nothing, so a model that
only adds up its fields is at chance, with or without mean pooling. Attention is its one way to see the match.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from ctr_helpers.data import random_split
from ctr_helpers.evaluation import Comparison
from ctr_helpers.models.layers import Architecture, Logit
from ctr_helpers.study.fit_task import fit_and_score
from ctr_helpers.study.paper_a.attention import LAYERS
from ctr_helpers.study.run import Study
from ctr_helpers.training import CTRClassifier

ROWS, TOPICS, SEEDS = 8000, 6, 2
FIELDS = ["interest", "topic", "noise 1", "noise 2", "noise 3", "noise 4"]
SETTINGS: dict[str, Any] = {"batch_size": 256, "learning_rate": 0.005, "max_epochs": 10, "patience": None}


class Additive(Architecture):
    title, saved_as = "Additive", "additive"

    def __init__(self, fields: int, width: int, hidden: Sequence[int], dropout: float) -> None:
        super().__init__()
        self.logit = Logit(fields * width)

    def forward(self, e: Tensor, w: Tensor) -> Tensor:
        return self.logit(e.flatten(1))


def positive_control(study: Study) -> pd.DataFrame:
    """The same layers, training loop and interval as in the trial."""
    random = np.random.default_rng(study.params.seed)
    X = pd.DataFrame(random.integers(TOPICS, size=(ROWS, len(FIELDS))), columns=FIELDS).astype("str")
    truth = np.where(X["interest"] == X["topic"], 0.6, 0.1)
    y = (random.random(ROWS) < truth).astype(int)
    split, predictions, moved = random_split(y), {}, {}
    for name, attention in LAYERS.items():
        estimators = [
            CTRClassifier(Additive, attention=attention, random_state=seed, merge_rows=False, **SETTINGS)
            for seed in range(SEEDS)
        ]
        tasks = [{"estimator": estimator, "X": X, "y": y, "split": split} for estimator in estimators]
        results = study.map(fit_and_score, tasks, "control", keep_models=False)
        predictions[name] = np.stack([result["test"] for result in results])
        moved[name] = 100 * np.mean([result.get("attention moved", np.nan) for result in results])
    predictions["(true probability)"] = truth[split.test]
    comparison = Comparison(y[split.test], predictions, resamples=study.params.resamples)
    return pd.DataFrame(
        {
            "attention": name,
            **comparison.auc(name).columns("AUC"),
            **(comparison.gain(name, "none").columns("AUC gain") if name != "none" else {}),
            "% of weight moved": moved.get(name),
        }
        for name in predictions
    )[["attention", "AUC", "AUC gain", "AUC gain low", "AUC gain high", "% of weight moved"]]
