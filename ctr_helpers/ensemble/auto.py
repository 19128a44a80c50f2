"""`auto`: the hierarchical model, with trees and a network where held-out rows show that they help."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.base import clone
from tqdm import tqdm

from ctr_helpers.data.encode import Encoded
from ctr_helpers.ensemble.committee import Committee
from ctr_helpers.ensemble.validation import folds, rarer_rows
from ctr_helpers.training.base import Estimator, Seed
from ctr_helpers.training.crosses import PASSES
from ctr_helpers.training.effects import Effects, Term
from ctr_helpers.training.examples import Examples
from ctr_helpers.training.hierarchical import HierarchicalClassifier
from ctr_helpers.training.setting import Setting, calibrating_shifts, newcomers
from ctr_helpers.training.thinning import thin

CORE = "hierarchical"
FEWEST_CLICKS = 100  # with fewer, validation could not tell members apart
OTHERS_PER_CLICK = 5  # for trees and networks, whose rows cost more than the core's
EVIDENT_CLICKS = 5  # expected in a held-out group, for its level to be taken out
FIELDS_A_TREE = 5  # at least, or a tree could cross none
STOPPING_ROWS = 50_000
PULL = 20  # draws the weights to a half for the core and equal shares for the rest, on a small log
LEAST_SAVING, LEAST_SHARE = 2.0, 1e-4  # of the held-out log loss, in nats and as a share, that keeps a member
SPARSE_SHARE = 0.2  # networks are tried where sparse crosses carry this much of the core's scores
NETWORK_ROWS = 10_000
NETWORK_PENALTIES = (1e-4, 1e-3)


@dataclass(eq=False, repr=False, kw_only=True)
class AutoClassifier(Committee):
    """p = sigmoid(b + sum_k w_k z_k), where z_k are the members' logits. docs/auto.md has the method."""

    folds: Annotated[int, Field(ge=2, le=100)] = 5
    numeric: Sequence[str] | None = None
    min_count: PositiveInt = 2
    device: str = "auto"
    precision: Literal["auto", "bf16", "float32"] = "auto"
    random_state: Seed = 0
    verbose: bool = False

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        validation: Sequence[Any] | None = None,
        periods: Any = None,
        groups: Any = None,
    ) -> Self:
        """It validates on later `periods` and on other `groups`, and then trains on every row given."""
        rows = self._training_rows(X, y, sample_weight)
        if validation is not None:
            rows = rows.joined(self._validation_rows(validation))
        setting, seed = Setting.of(rows, groups, periods), self._seed()
        self.encoder_ = rows.encoder(self.numeric, self.min_count)
        examples = rows.encode(self.encoder_)
        core = HierarchicalClassifier(random_state=seed).fit_in(setting, self.encoder_, examples)
        self.members_, weights = {CORE: core}, {CORE: 1.0}
        if rarer_rows(examples.target) >= FEWEST_CLICKS:
            deep = core.sparse_share_ > SPARSE_SHARE and len(examples) >= NETWORK_ROWS
            weights, tuned = self._validate(self.candidates(seed, deep), examples, setting, seed)
            thinned = _thinned(examples, np.random.default_rng(seed))
            for name in list(weights)[1:]:
                self.members_[name] = tuned[name]._refit(self.encoder_, thinned)
        self._calibrate(np.array(list(weights.values())), examples[setting.latest(examples)])
        return self

    def refit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return clone(self).fit(X, y, sample_weight)

    def candidates(self, seed: int, deep: bool) -> dict[str, Estimator]:
        """The members that may join the core. Imported here, so that scoring loads only those that did."""
        from ctr_helpers.training.trees import RateTreeClassifier, TreeClassifier

        columns = float(np.clip(FIELDS_A_TREE / len(self.encoder_.fields), 0.4, 1))
        trees: dict[str, Any] = {"columns": columns, "patience": 20, "max_trees": 400, "random_state": seed}
        candidates: dict[str, Estimator] = {
            "trees": TreeClassifier(depths=[6], learning_rate=0.2, **trees),
            "rate trees": RateTreeClassifier(depths=[5], learning_rate=0.08, subsample=0.7, **trees),
        }
        if deep:
            from ctr_helpers.training.classifier import CTRClassifier

            for penalty in NETWORK_PENALTIES:
                candidates[f"dcn_v2, l2={penalty:g}"] = CTRClassifier(
                    "dcn_v2",
                    embedding_dim=16,
                    hidden=(128, 64),
                    batch_size=512,
                    learning_rate=0.004,
                    max_epochs=30,
                    l2=penalty,
                    hide_rate=0.05,
                    averaging=0.98,
                    merge_rows=False,
                    device=self.device,
                    precision=self.precision,
                    random_state=seed,
                )
        return candidates

    def logits(self, rows: Encoded) -> np.ndarray:
        # The first release kept one set of members for each fold, and averaged the sets.
        members = len(self.weights_) - 1
        sets = self.member_logits(rows).reshape(len(rows), len(self.members_) // members, members)
        p = expit(sets @ self.weights_[:-1] + self.weights_[-1]).mean(axis=1)
        logits = logit(p.clip(1e-12, 1 - 1e-12))
        return logits + newcomers(self.encoder_, rows) @ self.shifts_

    def _validate(
        self, candidates: dict[str, Estimator], examples: Examples, setting: Setting, seed: int
    ) -> tuple[dict[str, float], dict[str, Estimator]]:
        """The weights of the members that earn a place, the core first, and each as validation tuned it."""
        parts = list(folds(examples, setting, self.folds, seed))
        if not parts:
            return {CORE: 1.0}, {}
        rng = np.random.default_rng(seed)
        stopping = _thinned(examples[parts[0].valid], rng)
        first = _thinned(examples[parts[0].train], rng), stopping[:: 1 + len(stopping) // STOPPING_ROWS]
        tuned = {
            name: candidate._fit_encoded(self.encoder_, *first) for name, candidate in candidates.items()
        }
        # Stopping flatters a member on the first fold's rows. That matters on a small log, which has others.
        is_enough = len(parts) == 1 or any(name.startswith("dcn") for name in candidates)
        parts, scored = parts[:1] if is_enough else parts[1:], []
        for fold in tqdm(parts, "folds", leave=False, disable=not self.verbose):
            train, members = examples[fold.train], tuned
            if not is_enough:
                members = {name: tuned[name]._refit(self.encoder_, _thinned(train, rng)) for name in tuned}
            core = HierarchicalClassifier(random_state=seed).fit_in(setting[fold.train], self.encoder_, train)
            rows = examples.rows[fold.valid]
            scored.append({name: member.logits(rows) for name, member in {CORE: core, **members}.items()})
        logits = pd.concat(map(pd.DataFrame, scored), ignore_index=True).astype(float)
        valid = np.concatenate([fold.valid for fold in parts])
        is_stranger = np.concatenate([fold.is_stranger for fold in parts])
        return earned_weights(logits, examples[valid], is_stranger, setting[valid].groups), tuned

    def _calibrate(self, weights: np.ndarray, latest: Examples) -> None:
        blend = self.member_logits(latest.rows) @ weights
        shifts = calibrating_shifts(blend, newcomers(self.encoder_, latest.rows), latest)
        self.weights_, self.shifts_ = np.append(weights, shifts[-1]), shifts[:-1]

    def _arrays(self) -> dict[str, np.ndarray]:
        return super()._arrays() | {"shifts": self.shifts_}

    def _restore(self, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        super()._restore(description, arrays)
        self.shifts_ = arrays.get("shifts", np.empty(0))


def earned_weights(
    logits: pd.DataFrame, held_out: Examples, is_stranger: np.ndarray, groups: np.ndarray | None = None
) -> dict[str, float]:
    """Drop the least useful member until all are worth their time. The first, the core, always stays.

    No member gets more than it earns on strangers, so that none gains by knowing users from their attributes.
    """

    def blend(names: list[str], offset: np.ndarray) -> tuple[np.ndarray, float]:
        own = logits[names].to_numpy()
        most = blend_weights(own[is_stranger], held_out[is_stranger], offset[is_stranger])[0]
        most[0] = np.inf
        return blend_weights(own, held_out, offset, most)

    names, nothing = list(logits.columns), np.zeros(len(logits))
    levels = nothing if groups is None else _evident_levels(logits[names[0]].to_numpy(), held_out, groups)
    while len(names) > 1:
        loss = blend(names, levels)[1]
        savings = {name: blend([n for n in names if n != name], levels)[1] - loss for name in names[1:]}
        if min(savings.values()) >= max(LEAST_SAVING, LEAST_SHARE * loss):
            break
        names.remove(min(savings, key=savings.__getitem__))
    return dict(zip(names, blend(names, nothing)[0].tolist(), strict=True))


def _evident_levels(logits: np.ndarray, held_out: Examples, groups: np.ndarray) -> np.ndarray:
    """Each row's group's own level, where it has the clicks to show one. No member earns a place by that."""
    effects = Effects(held_out.target, held_out.count, np.empty((len(logits), 0)), logits)
    is_evident = np.bincount(groups, effects.curvature)[groups] >= EVIDENT_CLICKS
    level = Term.over(np.where(is_evident, groups + 1, 0), 1.0)
    effects.sweep([level], PASSES)
    return level.weights[level.cell]


def blend_weights(
    logits: np.ndarray, held_out: Examples, offset: np.ndarray | float = 0.0, most: np.ndarray | None = None
) -> tuple[np.ndarray, float]:
    """The weights, from 0 to `most`, of a logistic regression on the members' logits, and its loss."""
    members, y, count = logits.shape[1], held_out.target, held_out.count
    design = np.column_stack([logits - logits.mean(axis=0), np.ones(len(y))])
    usual = np.ones(1) if members == 1 else np.append(0.5, np.full(members - 1, 0.5 / (members - 1)))

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        z, gap = design @ w + offset, np.append(w[:-1] - usual, 0)
        value = count @ (np.logaddexp(0, z) - y * z) + PULL * gap @ gap
        return value, design.T @ (count * (expit(z) - y)) + 2 * PULL * gap

    most = np.full(members, np.inf) if most is None else most
    bounds = [*((0, limit) for limit in most), (None, None)]
    start = [*np.minimum(usual, most), logit(np.clip(held_out.click_rate, 1e-6, 1 - 1e-6))]
    best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B")
    return best.x[:-1], float(best.fun)


def _thinned(examples: Examples, rng: np.random.Generator) -> Examples:
    """The non-clicks that are kept are weighted up, for the same loss on average."""
    rows, share = thin(examples.target, examples.count, rng, OTHERS_PER_CLICK)
    kept = examples[rows]
    return Examples(kept.rows, kept.target, kept.count / np.where(kept.target > 0, 1, share))
