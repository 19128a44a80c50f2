"""`auto`: linear, boosted-tree and neural models, blended and calibrated on rows they did not train on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveInt
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit
from sklearn.model_selection import StratifiedKFold
from tqdm import tqdm

from ctr_helpers.data.encode import Encoded
from ctr_helpers.ensemble.committee import Committee
from ctr_helpers.errors import InputError
from ctr_helpers.training import (
    CTRClassifier,
    Estimator,
    LinearClassifier,
    RateTreeClassifier,
    TreeClassifier,
)
from ctr_helpers.training.base import Seed
from ctr_helpers.training.examples import Examples

OTHERS_PER_CLICK = 5  # each fold trains on a fresh, reweighted draw of this many non-clicks for each click
FEWEST_ROWS = 20_000  # a draw is never smaller than this
LATEST_CLICKS = 200  # calibrate on the fewest latest periods that hold this many clicks
EVEN_PULL = 10  # draws the weights to equal ones, which matters only on a small log


@dataclass(eq=False, repr=False, kw_only=True)
class AutoClassifier(Committee):
    """p = the mean over folds of sigmoid(b + sum_k w_k z_k), where z_k are that fold's members' logits."""

    folds: Annotated[int, Field(ge=2, le=100)] = 5
    numeric: Sequence[str] | None = None
    min_count: PositiveInt = 2
    device: str = "auto"
    precision: Literal["auto", "bf16", "float32"] = "auto"
    random_state: Seed = 0
    verbose: bool = False

    def candidates(self, seed: int) -> dict[str, Estimator]:
        """One fold's members. docs/auto.md has the experiments behind these settings."""
        network: dict[str, Any] = {
            "embedding_dim": 16,
            "hidden": (128, 64),
            "batch_size": 512,
            "learning_rate": 0.002,
            "max_epochs": 30,
            "hide_rate": 0.2,
            "averaging": 0.98,
            "merge_rows": False,
            "device": self.device,
            "precision": self.precision,
            "random_state": seed,
        }
        return {
            "logistic": LinearClassifier(),
            "trees": TreeClassifier(depths=[6], learning_rate=0.15, patience=20, random_state=seed),
            "rate trees": RateTreeClassifier(
                depths=[5], learning_rate=0.06, subsample=0.7, random_state=seed
            ),
            "dcn_v2": CTRClassifier("dcn_v2", **network),
        }

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        validation: Sequence[Any] | None = None,
        periods: np.ndarray | None = None,
    ) -> Self:
        """The folds use every row, any in `validation` too. Given `periods`, it calibrates on the latest."""
        rows = self._training_rows(X, y, sample_weight)
        if validation is not None:
            rows = rows.joined(self._validation_rows(validation))
        if periods is not None and len(periods) != len(rows.frame):
            raise InputError(f"There are {len(rows.frame)} rows, but {len(periods)} periods.")
        if rows.rarer < 2 * self.folds:
            raise InputError(f"The rarer class has {rows.rarer} rows; auto needs at least {2 * self.folds}.")
        self.encoder_ = rows.encoder(self.numeric, self.min_count)
        unseen = self._fit_folds(rows.encode(self.encoder_))
        weights = blend_weights(unseen, rows.y, rows.weights)
        latest = slice(None) if periods is None else _latest(np.asarray(periods)[rows.rows], rows.y)
        bias = calibrating_bias((unseen @ weights)[latest], rows.y[latest], rows.weights[latest])
        self.weights_ = np.append(weights, bias)
        return self

    def refit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return type(self)(**self.get_params()).fit(X, y, sample_weight)

    def logits(self, rows: Encoded) -> np.ndarray:
        by_fold = self.member_logits(rows).reshape(len(rows), self.folds, -1)
        return logit(expit(by_fold @ self.weights_[:-1] + self.weights_[-1]).mean(1).clip(1e-12, 1 - 1e-12))

    def _fit_folds(self, examples: Examples) -> np.ndarray:
        """Fit every fold's members. Returns (rows, members) logits from the fold that held each row out."""
        seed = self._seed()
        y, rng = examples.target, np.random.default_rng(seed)
        folds = StratifiedKFold(self.folds, shuffle=True, random_state=seed).split(y, y)
        self.members_, unseen = {}, np.empty((len(y), len(self.candidates(0))))
        for fold, (train, held_out) in enumerate(
            tqdm(folds, "folds", self.folds, leave=False, disable=not self.verbose)
        ):
            parts = [_thinned(examples, rows, rng) for rows in (train, held_out)]
            distinct, position = examples.rows[held_out].distinct()
            for column, (name, member) in enumerate(self.candidates(int(rng.integers(2**31))).items()):
                self.members_[f"{name} {fold + 1}"] = member._fit_encoded(self.encoder_, *parts)
                unseen[held_out, column] = member.logits(distinct)[position]
        return unseen


def blend_weights(logits: np.ndarray, y: np.ndarray, count: np.ndarray | float = 1.0) -> np.ndarray:
    """The non-negative weights of a logistic regression on the members' logits."""
    members = logits.shape[1]
    design, even = np.column_stack([logits - logits.mean(0), np.ones(len(y))]), 1 / members

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        z, gap = design @ w, np.append(w[:-1] - even, 0)
        value = np.sum(count * (np.logaddexp(0, z) - y * z)) + EVEN_PULL * gap @ gap
        return value, design.T @ (count * (expit(z) - y)) + 2 * EVEN_PULL * gap

    start, bounds = [*[even] * members, logit(y.mean())], [*[(0, None)] * members, (None, None)]
    return minimize(loss, start, jac=True, bounds=bounds).x[:-1]


def calibrating_bias(logits: np.ndarray, y: np.ndarray, count: np.ndarray) -> float:
    """The shift that makes the mean prediction equal the click rate."""
    rate = np.average(y, weights=count)
    return brentq(lambda bias: np.average(expit(logits + bias), weights=count) - rate, -100, 100)


def _thinned(examples: Examples, rows: np.ndarray, rng: np.random.Generator) -> Examples:
    """Most non-clicks teach little, so keep some and weight them up: the same loss on average."""
    click = examples.target[rows] == 1
    keep = min(1.0, max(OTHERS_PER_CLICK * click.sum(), FEWEST_ROWS) / np.sum(~click))
    kept = rows[click | (rng.random(len(rows)) < keep)]
    count = examples.count[kept] * np.where(examples.target[kept], 1, 1 / keep)
    return Examples(examples.rows[kept], examples.target[kept], count)


def _latest(periods: np.ndarray, y: np.ndarray) -> np.ndarray:
    starts = [np.sort(periods[y == label])[-LATEST_CLICKS:][0] for label in (0, 1)]
    return periods >= min(starts)
