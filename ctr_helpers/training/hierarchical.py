"""A hierarchical logistic regression: it learns how much to trust each field, and each cross of fields."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt
from sklearn.base import clone

from ctr_helpers.data.encode import Encoded, Encoder
from ctr_helpers.data.history import USER_PREFIX
from ctr_helpers.training.base import Estimator, Seed
from ctr_helpers.training.crosses import PASSES, CrossSearch
from ctr_helpers.training.effects import Effects, Term
from ctr_helpers.training.examples import Examples
from ctr_helpers.training.setting import Setting, calibrating_shifts, newcomers
from ctr_helpers.training.thinning import thin

BINS = (6, 32)  # a number enters as a line and as two sets of quantile bins; the coarse ones join crosses
LEVEL_VARIANCE = 0.3  # to start from: high, so that a group's level is first credited to the group
NEGLIGIBLE = 1e-3  # in log-odds; smaller weights are not kept
SPARSE_ROWS = 50  # a cross is sparse if it has fewer rows than this for each combination
SCORED_AT_ONCE = 8192
ARRAYS = ("edges", "terms", "variances", "keys", "weights", "slopes", "shifts")


@dataclass(eq=False, repr=False, kw_only=True)
class HierarchicalClassifier(Estimator):
    """`depth` is the most fields in a cross. docs/auto.md has the method."""

    depth: Annotated[int, Field(ge=1, le=3)] = 3
    numeric: Sequence[str] | None = None
    min_count: PositiveInt = 2
    random_state: Seed = 0

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        validation: Sequence[Any] | None = None,
        *,
        groups: Any = None,
        periods: Any = None,
    ) -> Self:
        """It needs no `validation`, and ignores it.

        Each of the `groups`, such as users, and each of the `periods` has a level that serves in training
        only. Given `periods`, it is calibrated on the latest.
        """
        rows = self._training_rows(X, y, sample_weight)
        encoder = rows.encoder(self.numeric, self.min_count)
        return self.fit_in(Setting.of(rows, groups, periods), encoder, rows.encode(encoder))

    def fit_in(self, setting: Setting, encoder: Encoder, examples: Examples) -> Self:
        self.encoder_ = encoder
        kept, share = thin(examples.target, examples.count, np.random.default_rng(self._seed()))
        self._fit_terms(examples[kept], setting[kept])
        self.shifts_[-1] += np.log(share)  # thinning divided all odds by it
        latest = examples[setting.latest(examples)]
        self.shifts_ += calibrating_shifts(self.logits(latest.rows), newcomers(encoder, latest.rows), latest)
        return self

    def logits(self, rows: Encoded) -> np.ndarray:
        logits = np.empty(len(rows))
        for start in range(0, len(rows), SCORED_AT_ONCE):
            part = rows[start : start + SCORED_AT_ONCE]
            cells = self._cells(part)
            keys = (cells[self.terms_] * self._strides[..., None]).sum(axis=1) + self._starts[:, None]
            weights = self._padded[self._index.get_indexer(keys.ravel())].reshape(keys.shape)
            shift = newcomers(self.encoder_, part) @ self.shifts_[:-1] + self.shifts_[-1]
            logits[start : start + len(part)] = weights.sum(axis=0) + part.numbers @ self.slopes_ + shift
        return logits

    def spreads(self) -> pd.Series:
        """Each term's learnt standard deviation, in log-odds, largest first."""
        names = [*self.encoder_.fields, *(f"{name} (fine)" for name in self.encoder_.scales)]
        terms = [" × ".join(names[field] for field in fields if field >= 0) for fields in self.terms_]
        return pd.Series(np.sqrt(self.variances_), terms, name="spread").sort_values(ascending=False)

    def _fit(self, train: Examples, valid: Examples) -> None:
        self.fit_in(Setting(), self.encoder_, train)

    def _refit(self, encoder: Encoder, examples: Examples) -> Self:
        return clone(self).fit_in(Setting(), encoder, examples)

    def _fit_terms(self, examples: Examples, setting: Setting) -> None:
        numbers = examples.rows.numbers.astype(float)
        self.edges_ = np.full((len(BINS), numbers.shape[1], max(BINS) - 1), np.inf)
        for edges, bins in zip(self.edges_, BINS, strict=True):
            edges[:, : bins - 1] = np.quantile(numbers, np.arange(1, bins) / bins, axis=0).T
        centre, scale = numbers.mean(axis=0), numbers.std(axis=0) + 1e-6
        effects = Effects(examples.target, examples.count, (numbers - centre) / scale)
        shared = [part for part in (setting.groups, setting.periods) if part is not None]
        levels = [Term.over(part, LEVEL_VARIANCE) for part in shared]
        search = CrossSearch(effects, self._cells(examples.rows)[:-1], self._sizes()[:-1], levels)
        if self.depth > 1:
            search.grow(len(self.encoder_.fields), self.depth)

        flattening = self._take_out(levels, search)
        for field in range(len(self.encoder_.vocabularies)):
            search.terms[field,].weights[0] += effects.unknown_lift(search.terms[field,])
        self._keep(search, flattening)
        self.slopes_ = flattening * effects.slopes / scale
        self.shifts_ = np.zeros(newcomers(self.encoder_, examples.rows[:0]).shape[1] + 1)
        self.shifts_[-1] = effects.bias - centre @ self.slopes_

    def _take_out(self, levels: list[Term], search: CrossSearch) -> float:
        """Remove the levels. Returns how much flatter every effect is, on average over unknown levels."""
        if not levels:
            return 1.0
        effects, names = search.effects, [*self.encoder_.fields, *self.encoder_.scales]
        steepness = effects.curvature.sum()
        for level in levels:
            effects.remove(level)
        # A user's level has taken what their history would tell, so those fields learn again.
        history = {field for field, name in enumerate(names) if name.startswith(USER_PREFIX)}
        terms = [term for fields, term in search.terms.items() if history.intersection(fields)]
        for term in terms:
            term.variance = max(term.variance, LEVEL_VARIANCE / 100)
        effects.sweep(terms, PASSES // 2)
        return min(1.0, steepness / effects.curvature.sum())

    def _keep(self, search: CrossSearch, factor: float) -> None:
        """Store the weights that matter, under one range of keys."""
        terms = {
            fields: term
            for fields, term in search.terms.items()
            if len(fields) == 1 or term.weights.std() > NEGLIGIBLE
        }
        self.terms_ = np.array([[*fields, *[-1] * (self.depth - len(fields))] for fields in terms])
        self.variances_ = np.array([term.variance for term in terms.values()])
        starts = self._layout()[1]
        keys = np.concatenate(
            [search.keys[fields] + start for fields, start in zip(terms, starts, strict=True)]
        )
        weights = factor * np.concatenate([term.weights for term in terms.values()])
        matters = np.abs(weights) > NEGLIGIBLE
        self.keys_, self.weights_ = keys[matters], weights[matters].astype(np.float32)
        self._prepare()

        rows = search.cells.shape[1]
        sparse = [t for fields, t in terms.items() if len(fields) > 1 and len(t.weights) > rows / SPARSE_ROWS]
        by_sparse = sum(term.weights[term.cell] for term in sparse)
        self.sparse_share_ = float(np.var(by_sparse) / max(np.var(search.effects.logits), 1e-9))

    def _sizes(self) -> list[int]:
        return [*self.encoder_.sizes, *(bins for bins in BINS for _ in self.encoder_.scales), 1]

    def _cells(self, rows: Encoded) -> np.ndarray:
        """(fields, rows): the codes, each number's coarse bins, its fine bins, and zeros that pad terms."""
        codes = np.asarray(rows.codes).T
        cells = np.zeros((len(codes) + len(BINS) * rows.numbers.shape[1] + 1, len(rows)), np.int32)
        cells[: len(codes)] = codes
        bins = (
            own.searchsorted(numbers)
            for edges in self.edges_
            for own, numbers in zip(edges, rows.numbers.T, strict=True)
        )
        for field, cell in enumerate(bins, len(codes)):
            cells[field] = cell
        return cells

    def _layout(self) -> tuple[np.ndarray, np.ndarray]:
        """What each field's value is multiplied by in its term's key, and each term's first key."""
        sizes = np.array(self._sizes())[self.terms_].tolist()
        strides = np.array([[math.prod(own[at + 1 :]) for at in range(len(own))] for own in sizes])
        return strides, np.cumsum([0, *map(math.prod, sizes)])[:-1]

    def _prepare(self) -> None:
        self._strides, self._starts = self._layout()
        self._index = pd.Index(self.keys_)
        self._padded = np.append(self.weights_, 0.0)  # a key without a weight is found at -1

    def _arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, f"{name}_") for name in ARRAYS}

    def _restore(self, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.edges_, self.terms_, self.variances_ = arrays["edges"], arrays["terms"], arrays["variances"]
        self.keys_, self.weights_ = arrays["keys"], arrays["weights"]
        self.slopes_, self.shifts_ = arrays["slopes"], arrays["shifts"]
        self._prepare()
