"""XGBoost, with its depth and number of trees chosen on validation rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import xgboost
from pydantic import Field, PositiveFloat, PositiveInt

from ctr_helpers.data.encode import Encoded
from ctr_helpers.training.base import Estimator, Seed
from ctr_helpers.training.examples import Examples
from ctr_helpers.training.linear import one_hot

PRIOR_ROWS = 50  # a value's click rate is shrunk to the log's by this many impressions
RATE_FOLDS = 5


def to_bytes(booster: xgboost.Booster) -> np.ndarray:
    return np.frombuffer(booster.save_raw("ubj"), np.uint8)


def from_bytes(array: np.ndarray) -> xgboost.Booster:
    return xgboost.Booster(model_file=bytearray(array.tobytes()))


@dataclass(eq=False, repr=False, kw_only=True)
class TreeClassifier(Estimator):
    """Boosts trees of each depth in `depths` on one-hot values, and keeps the best."""

    depths: Sequence[PositiveInt] = (3, 6)
    learning_rate: PositiveFloat = 0.1
    subsample: Annotated[float, Field(gt=0, le=1)] = 1.0
    columns: Annotated[float, Field(gt=0, le=1)] = 0.4  # the share that each tree may split on
    max_trees: PositiveInt = 1000
    patience: PositiveInt | None = 30  # None grows every tree
    numeric: Sequence[str] | None = None
    min_count: PositiveInt = 2
    random_state: Seed = 0

    def logits(self, rows: Encoded) -> np.ndarray:
        return self.booster_.inplace_predict(self._design(rows), predict_type="margin")

    def _fit(self, train: Examples, valid: Examples) -> None:
        matrix, valid = self._training_matrix(train), valid.merged()
        valid_matrix = xgboost.DMatrix(self._design(valid.rows), valid.target, weight=valid.count)
        settings = {
            "objective": "binary:logistic",
            "base_score": train.click_rate,
            "eta": self.learning_rate,
            "lambda": 30,
            "colsample_bytree": self.columns,
            "subsample": self.subsample,
            "max_bin": 64,
            "seed": self._seed(),
        }
        boosters = [
            xgboost.train(
                settings | {"max_depth": depth},
                matrix,
                self.max_trees,
                evals=[(valid_matrix, "valid")] if self.patience else None,
                early_stopping_rounds=self.patience,
                verbose_eval=False,
            )
            for depth in self.depths
        ]
        if self.patience:
            boosters = [booster[: booster.best_iteration + 1] for booster in boosters]
        losses = [valid.log_loss(booster.predict(valid_matrix, output_margin=True)) for booster in boosters]
        best = int(np.argmin(losses))
        self.depth_, self.booster_ = self.depths[best], boosters[best]

    def _chosen(self) -> dict[str, Any]:
        return {"depths": [self.depth_], "max_trees": self.booster_.num_boosted_rounds(), "patience": None}

    def _training_matrix(self, train: Examples) -> xgboost.DMatrix:
        train = train.merged()
        return xgboost.DMatrix(self._design(train.rows), train.target, weight=train.count)

    def _design(self, rows: Encoded) -> Any:
        # A sparse zero would be read as missing, so shift the numbers above it.
        return one_hot(rows.codes, self.encoder_.sizes, rows.numbers + 1)

    def _arrays(self) -> dict[str, np.ndarray]:
        return {"booster": to_bytes(self.booster_)}

    def _restore(self, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.booster_ = from_bytes(arrays["booster"])


class RateTreeClassifier(TreeClassifier):
    """The same on each value's click rate and its rank, so that one split can part many values at once."""

    def _training_matrix(self, train: Examples) -> xgboost.DMatrix:
        if np.any(train.count[train.target > 0] != 1):  # a row of counts must not meet its own other half
            train = train.merged()
        # A training row gets its rates from the other folds, never from its own label.
        fold = np.random.default_rng(self._seed()).integers(RATE_FOLDS, size=len(train))
        # Shorter values first, so that whole numbers such as age bands keep their order.
        lengths = [values.str.len().to_numpy() for values in self.encoder_.vocabularies.values()]
        ranks = [np.append(-1, np.argsort(np.argsort(length, kind="stable"))) for length in lengths]
        self.ranks_ = np.concatenate([[], *ranks], dtype=np.float32)
        design = np.empty((len(train), len(self.encoder_.fields) + len(self.encoder_.sizes)), np.float32)
        for held_out in range(RATE_FOLDS):
            self.rates_ = self._rates(train[fold != held_out])
            design[fold == held_out] = self._design(train.rows[fold == held_out])
        self.rates_ = self._rates(train)
        return xgboost.DMatrix(design, train.target, weight=train.count)

    def _rates(self, train: Examples) -> np.ndarray:
        """One rate for each value of each field, field after field."""
        clicks, prior = train.target * train.count, PRIOR_ROWS * train.click_rate
        rates = [
            (np.bincount(codes, clicks, size) + prior) / (np.bincount(codes, train.count, size) + PRIOR_ROWS)
            for codes, size in zip(train.rows.codes.T, self.encoder_.sizes, strict=True)
        ]
        return np.concatenate([[], *rates], dtype=np.float32)

    def _design(self, rows: Encoded) -> Any:
        ids = rows.codes + np.cumsum([0, *self.encoder_.sizes])[:-1]
        return np.hstack([self.rates_[ids], self.ranks_[ids], rows.numbers])

    def _arrays(self) -> dict[str, np.ndarray]:
        return super()._arrays() | {"rates": self.rates_, "ranks": self.ranks_}

    def _restore(self, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        super()._restore(description, arrays)
        self.rates_, self.ranks_ = arrays["rates"], arrays["ranks"]
