"""ADS-16, and click probabilities for each of its people from a model that never saw them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.data import read_table, require_column
from ctr_helpers.errors import InputError, naming
from ctr_helpers.rerank import Recommender
from ctr_helpers.rerank.clicks import ClickModel

NEEDED = {"ratings": ["user_id", "ad_id", "liked"], "users": ["user_id"], "ads": ["ad_id"]}
# The paper's batch would give three steps an epoch on so few ratings.
ENSEMBLE_SETTINGS = {"embedding_dim": 16, "hidden": (64, 32), "batch_size": 256}


@dataclass(frozen=True)
class Ratings:
    ratings: pd.DataFrame  # user_id, ad_id, liked
    users: pd.DataFrame
    ads: pd.DataFrame

    @classmethod
    def read(cls, folder: Path) -> "Ratings":
        tables = {}
        for name, columns in NEEDED.items():
            table = read_table(folder / f"{name}.csv")
            table = table if name == "ratings" else table.drop_duplicates(ignore_index=True)
            with naming(f"{name}.csv"):
                tables[name] = table.rename(columns={require_column(key, table): key for key in columns})
        ratings, users, ads = tables.values()
        known = ratings["user_id"].isin(users["user_id"]) & ratings["ad_id"].isin(ads["ad_id"])
        if not (usable := known & ratings["liked"].isin(["0", "1"])).all():
            raise InputError(f"ratings.csv: row {usable.argmin() + 1} needs a known user and ad, and 0 or 1.")
        raters = users[users["user_id"].isin(ratings["user_id"])].reset_index(drop=True)
        return cls(ratings[NEEDED["ratings"]].astype({"liked": int}), raters, ads)

    def folds(self, count: int, seed: int) -> list[np.ndarray]:
        """The rows of `users` that each fold holds out."""
        people = np.random.default_rng(seed).permutation(len(self.users))
        return np.array_split(people, min(count, len(people)))

    def without(self, people: np.ndarray) -> pd.DataFrame:
        """Everyone else's ratings: all that a model or the feedback term may see."""
        return self.ratings[~self.ratings["user_id"].isin(self.users["user_id"].iloc[people])]

    def liked(self) -> np.ndarray:
        """(people, ads), NaN where not rated."""
        table = self.ratings.pivot_table("liked", "user_id", "ad_id", aggfunc="max")
        return table.reindex(index=self.users["user_id"], columns=self.ads["ad_id"]).to_numpy(float)


def score_held_out(
    data: Ratings, people: np.ndarray, model: str, embedder: str, seed: int, settings: dict[str, str]
) -> dict[str, np.ndarray]:
    """(people, ads) probabilities: the model's own, and ours, which sensitive values do not reach."""
    from ctr_helpers.predictor import fit_log

    options: dict[str, Any] = {"settings": settings}
    if model == "ensemble":  # one field a column, as in the paper: FiBiNET's cost is their number squared
        types = dict.fromkeys([*data.users.columns, *data.ads.columns], "categorical")
        options = {"types": types, "settings": ENSEMBLE_SETTINGS | settings}
    fitted = fit_log(
        data.without(people),
        label="liked",
        user="user_id",
        ad="ad_id",
        users=data.users,
        ads=data.ads,
        model=model,
        seed=seed,
        holdout=False,
        **options,
    )
    recommender, users = (
        Recommender(fitted, data.ads, embedder=embedder),
        data.users.iloc[people].to_dict("records"),
    )
    clicks = ClickModel(fitted, recommender.pool)
    return {
        "ensemble": np.stack([clicks.probabilities(user, {}).p for user in users]),
        "click": np.stack([np.asarray(recommender.visit(user).p_click) for user in users]),
    }
