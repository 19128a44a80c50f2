"""`auto` against tuned logistic regression and XGBoost, on the whole public samples and fixed splits.

python benchmarks/accuracy.py DATA_DIR [--only avazu] [--models auto,hierarchical]
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer

from ctr_helpers.data import public_sample, random_split, read_log, time_split
from ctr_helpers.ensemble import make_model
from ctr_helpers.ensemble.all_rows import score_after_fit_on_all
from ctr_helpers.evaluation import Comparison, auc
from ctr_helpers.jobs import cached_map

BASELINES = ("xgboost", "logistic")
CASES = [  # log, features, random splits (0: by time)
    ("avazu", "frozen", 5),
    ("avazu", "profile", 5),
    ("avazu", "history", 5),
    ("avazu", "history", 0),
    ("digix", "history", 0),
    ("digix", "frozen", 3),
    ("digix", "profile", 3),
]


def main(
    data: Path,
    only: str = "avazu,digix",
    models: str = "auto,hierarchical,xgboost,logistic",
    workers: int = 2,
    cache: Path = Path(".cache"),
) -> None:
    names = models.split(",")
    rows = []
    for name, features, count in (case for case in CASES if case[0] in only):
        log = read_log(public_sample(name, data, cache))
        splits = [random_split(log.y, seed) for seed in range(count)] or [time_split(log)]
        shared = {"y": log.y, "groups": log.users, "periods": None if count else log.periods}
        frames = [log.features(features, calendar=bool(count), history_from=split.seen) for split in splits]
        tasks = [
            {"estimator": make_model(model), "X": X, "seen": split.seen, "test": split.test} | shared
            for model in names
            for X, split in zip(frames, splits, strict=True)
        ]
        results = iter(cached_map(score_after_fit_on_all, tasks, cache=cache / "fits", workers=workers))
        p = {model: np.concatenate([next(results)["test"] for _ in splits]) for model in names}
        # Splits share users, so pool their test rows: a user is then resampled once for all of them.
        test = np.concatenate([split.test for split in splits])
        pooled = Comparison(log.y[test], p, log.users[test])
        parts = np.split(np.arange(len(test)), np.cumsum([len(split.test) for split in splits])[:-1])
        mean = {model: np.mean([auc(log.y[test[part]], p[model][part]) for part in parts]) for model in names}
        row = {"log": name, "features": features, "splits": count or "by time", **mean}
        if rivals := [model for model in names if model in BASELINES]:
            rival = max(rivals, key=mean.get)
            centre, _, high = pooled.gain("auto", rival).interval()
            row |= {"gain": mean["auto"] - mean[rival], "95% ±": high - centre}
        rows.append(row | {"predicted / observed": p["auto"].mean() / log.y[test].mean()})
        print(pd.DataFrame(rows).round(4).to_string(index=False), flush=True)


if __name__ == "__main__":
    typer.run(main)
