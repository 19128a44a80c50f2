"""Notebook 04: paper A's future work, one small student in the ensemble's place."""

from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.ensemble import make_model
from ctr_helpers.study.paper_a.fits import ByLog, Fits, by_log
from ctr_helpers.training import Estimator
from ctr_helpers.training.scoring import score_rows

STUDENT: dict[str, Any] = {"embedding_dim": 8, "hidden": [32], "batch_size": 512, "learning_rate": 0.003}
TAUGHT, UNTAUGHT = "Student of the ensemble", "Student of the labels"


def teach(student: Estimator, X: pd.DataFrame, target: np.ndarray, validation: tuple) -> dict[str, Estimator]:
    """A row with target p is a click of weight p and a non-click of weight 1 - p."""
    labels, weight = np.repeat([1, 0], len(X)), np.append(target, 1 - target)
    return {"model": student.fit(pd.concat([X, X]), labels, weight, validation)}


def students(fits: Fits) -> dict[str, Estimator]:
    """One learns the first seed's ensemble's probabilities. The control, its twin, learns the clicks."""
    study, X, y = fits.study, fits.X, fits.log.y
    train = study.at_most("classical_rows", fits.split.train, f"Training the students on {fits.log.name}")
    targets = {TAUGHT: score_rows(fits.model("ensemble"), X, train), UNTAUGHT: y[train]}
    tasks = [
        {
            "student": make_model("deepfm", numeric=list(X.select_dtypes("floating")), **STUDENT),
            "X": X.iloc[train],
            "target": target.astype(float),
            "validation": (X.iloc[fits.split.valid], y[fits.split.valid]),
        }
        for target in targets.values()
    ]
    results = study.map(teach, tasks, "students", keep_models=True)
    return {name: Estimator.load(result["model"]) for name, result in zip(targets, results, strict=True)}


def student_gains(all_fits: ByLog) -> pd.DataFrame:
    tables = {}
    for log, fits in all_fits.items():
        scores = {name: score_rows(model, fits.X, fits.split.test) for name, model in students(fits).items()}
        comparison = fits.comparison.adding(scores | {"ensemble": fits.comparison["ensemble"][0]})
        tables[log] = pd.concat(
            comparison.gains({TAUGHT: over}) for over in ("ensemble", UNTAUGHT, "logistic")
        )
        tables[log] = tables[log].drop(columns="seeds").assign(AUC=comparison.auc(TAUGHT).seeds[0])
    return by_log(tables)
