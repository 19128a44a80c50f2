"""Which combinations of fields deserve weights of their own."""

import math
from itertools import combinations

import numpy as np
import pandas as pd

from ctr_helpers.training.effects import Effects, Term

Fields = tuple[int, ...]
PASSES = 12
WORTHWHILE = 0.5  # the gain in log marginal likelihood that admits a cross
MOST_CROSSES = 40  # in each round
MOST_FIELDS = 48  # that are tried in pairs
EXTENDED_PAIRS = 8  # the best pairs are tried with a third field
FEW_PAIRS, FEW_CELLS = 100, 20_000_000  # up to here, in pairs and in pairs times rows, all pairs are fitted
FAINT_VARIANCE = 0.005
MOST_KEYS = 2**52  # so that all terms' keys fit one 64-bit range


class CrossSearch:
    """Terms over `cells`, which is (fields, rows) with values below `sizes`, added as they prove useful."""

    def __init__(self, effects: Effects, cells: np.ndarray, sizes: list[int], levels: list[Term]) -> None:
        self.effects, self.cells, self.sizes, self.levels = effects, cells, sizes, levels
        self.terms: dict[Fields, Term] = {(field,): Term.over(cell) for field, cell in enumerate(cells)}
        self.keys = {fields: np.arange(len(term.weights)) for fields, term in self.terms.items()}
        self._sweep(PASSES)

    def grow(self, fields: int, depth: int) -> None:
        """Cross up to `depth` of the first `fields` fields: pairs in one round, and triples in a second."""
        strongest = sorted(sorted(range(fields), key=lambda f: -self.terms[f,].variance)[:MOST_FIELDS])
        pairs: list[Fields] = list(combinations(strongest, 2))
        added, promising = self._admit(pairs)
        if added and depth > 2:
            best = added[:EXTENDED_PAIRS]
            triples = {tuple(sorted([*pair, f])) for pair in best for f in strongest if f not in pair}
            self._admit(promising + sorted(triples))
        # Many faint pairs add up, though none can be told from noise alone.
        if len(pairs) <= FEW_PAIRS and len(pairs) * self.cells.shape[1] <= FEW_CELLS:
            for pair in pairs:
                if pair not in self.terms:
                    self._add(pair, FAINT_VARIANCE)
        self._sweep(PASSES)

    def _admit(self, candidates: list[Fields]) -> tuple[list[Fields], list[Fields]]:
        """The candidates that were added, best first, and the others that showed some promise."""
        gains = {fields: self._promise(fields)[0] for fields in candidates if self._span(fields) < MOST_KEYS}
        ranked = sorted((fields for fields in gains if gains[fields] > 0), key=lambda fields: -gains[fields])
        added: list[Fields] = []
        for fields in ranked:
            gain, variance = self._promise(fields)  # again, as those before it may have explained the same
            if gain > WORTHWHILE:
                self.effects.step(self._add(fields, variance))
                self.effects.refresh()
                added.append(fields)
            if len(added) == MOST_CROSSES:
                break
        if added:
            self._sweep(PASSES // 2)
        return added, [fields for fields in ranked if fields not in self.terms]

    def _add(self, fields: Fields, variance: float) -> Term:
        cell, self.keys[fields] = pd.factorize(self._key(fields))
        self.terms[fields] = Term.over(cell, variance)
        return self.terms[fields]

    def _promise(self, fields: Fields) -> tuple[float, float]:
        key = self._key(fields)
        return self.effects.promise(key if self._span(fields) < 4 * len(key) else pd.factorize(key)[0])

    def _span(self, fields: Fields) -> int:
        return math.prod(self.sizes[field] for field in fields)

    def _key(self, fields: Fields) -> np.ndarray:
        key = self.cells[fields[0]].astype(np.int64)
        for field in fields[1:]:
            key *= self.sizes[field]
            key += self.cells[field]
        return key

    def _sweep(self, passes: int) -> None:
        self.effects.sweep([*self.levels, *self.terms.values()], passes)
