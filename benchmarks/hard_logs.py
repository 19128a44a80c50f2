"""Two simulated logs that mislead a click model: users whom their attributes identify, and sparse tastes.

python benchmarks/hard_logs.py
"""

import time

import numpy as np
import pandas as pd
from scipy.special import expit

from ctr_helpers import fit_log
from ctr_helpers.evaluation import auc


def identifiable_users(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """600 users with 130 rows each to train on, and 300 new ones. Their attributes say next to nothing."""
    user = np.repeat(np.arange(900), 130)
    people = pd.DataFrame(rng.integers([50, 21, 700], size=(900, 3)) + 18, columns=["age", "job", "postcode"])
    popularity = 1 / (np.arange(800) + 20)
    ad = rng.choice(800, len(user), p=popularity / popularity.sum())
    log = people.iloc[user].assign(user_id=user, ad_id=ad, genre=ad % 15)
    odds = rng.normal(0, 0.9, 900)[user] + rng.normal(0, 0.8, 800)[ad] + 0.003 * (log["age"] - 40)
    log["click"] = rng.random(len(log)) < expit(odds)
    return log[user < 600], log[user >= 600]


def sparse_tastes(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """User × item × context: a low-rank taste, and each user's own favourites."""
    user, item, context = rng.integers([150, 150, 6], size=(50_000, 3)).T
    users, items, contexts = (rng.normal(size=(count, 4)) for count in (150, 150, 6))
    odds = ((users[user] + contexts[context] / 2) * items[item]).sum(axis=1) + rng.normal(size=(150, 150))[
        user, item
    ]
    log = pd.DataFrame(
        {"user_id": user, "ad_id": item, "context": context, "click": rng.random(50_000) < expit(odds)}
    )
    return log[:40_000], log[40_000:]


def main() -> None:
    for make, features in ((identifiable_users, None), (sparse_tastes, "all")):
        train, test = make(np.random.default_rng(0))
        by_ad = test["ad_id"].map(train.groupby("ad_id")["click"].mean()).fillna(train["click"].mean())
        print(f"{make.__name__}: each ad's mean {auc(test['click'], by_ad):.4f}")
        for name in ("hierarchical", "auto"):
            start = time.process_time()
            model = fit_log(train, model=name, features=features, holdout=False)
            seconds, members = (
                time.process_time() - start,
                ", ".join(getattr(model.estimator, "members_", [])),
            )
            area = auc(test["click"], model.predict(test))
            print(f"  {name} {area:.4f} in {seconds:.0f} core-seconds. {members}")


if __name__ == "__main__":
    main()
