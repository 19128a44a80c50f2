"""Weigh the terms and put the ads in order."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, ConfigDict, FiniteFloat, ValidationError

from ctr_helpers.errors import InputError

SHOWN = 5  # ads that are diversified and get text
DISCOUNTS = 1 / np.log2(np.arange(SHOWN) + 2)  # the attention that each place draws, as in nDCG
SCORE_TERMS = ("click", "relevance", "sentiment", "feedback")


class Weights(BaseModel):
    """What one unit of each term is worth, in log-odds of a click."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    click: FiniteFloat = 1.0  # the model's log-odds
    relevance: FiniteFloat = 0.5  # standard deviations within the pool
    sentiment: FiniteFloat = 0.0  # -1 to 1; off, as the more positive headline wins no randomised tests
    feedback: FiniteFloat = 1.0  # log of observed over expected engagement
    diversity: FiniteFloat = 1.0  # minus the largest cosine with an ad placed higher
    exposure: FiniteFloat = 0.5  # log of a category's fair over its actual exposure

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> "Weights":
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            name = error.errors()[0]["loc"][0]
            terms = ", ".join(cls.model_fields)
            raise InputError(f"Cannot use the weight {name!r}: give a number for any of {terms}.") from None


class Exposure:
    """How much attention each category has had from the users served so far."""

    PRIOR = 5.0  # imaginary views of each category, so that the first users barely move the term

    def __init__(self, category_codes: np.ndarray, never_raised: np.ndarray) -> None:
        self._codes = category_codes
        # A restricted ad is seldom shown because it is often withheld. That is no reason to raise it.
        self._ceiling = np.where(never_raised, 0.0, np.inf)
        self.seen = np.zeros(category_codes.max() + 1)
        self._lock = threading.Lock()

    def term(self) -> np.ndarray:
        with self._lock:
            by_category = np.log((self.seen.mean() + self.PRIOR) / (self.seen + self.PRIOR))
        return np.minimum(by_category[self._codes], self._ceiling)

    def record(self, shown: np.ndarray) -> None:
        with self._lock:
            np.add.at(self.seen, self._codes[shown], DISCOUNTS[: len(shown)])


@dataclass(frozen=True)
class Ranking:
    order: np.ndarray  # positions in the pool, best first
    score: np.ndarray  # of every ad in the pool, before diversity and exposure
    terms: dict[str, np.ndarray]  # weighted, of every ad in the pool

    def terms_of(self, index: int) -> dict[str, float]:
        return {name: float(values[index]) + 0.0 for name, values in self.terms.items()}  # no -0.0


def best_first(values: np.ndarray) -> np.ndarray:
    return np.argsort(-values, kind="stable")


def rank(
    terms: Mapping[str, np.ndarray],
    weights: Weights,
    likeness: Callable[[int], np.ndarray],
    offered: np.ndarray,
    shortlist: int | None = None,
) -> Ranking:
    """Fill the shown places by maximal marginal relevance; the other offered ads follow by score.

    `offered` is in the click model's order, and only its first `shortlist` can take those places.
    """
    candidates = offered[:shortlist]
    weighted = {name: getattr(weights, name) * values for name, values in terms.items()}
    score = np.sum([weighted[name] for name in SCORE_TERMS], axis=0)
    merit = score + weighted["exposure"]
    weighted["diversity"] = np.zeros(len(score))
    redundancy = np.zeros(len(score))
    shown: list[int] = []
    for _ in range(min(SHOWN, len(candidates))):
        place = int((merit - weights.diversity * redundancy)[candidates].argmax())
        shown.append(chosen := int(candidates[place]))
        weighted["diversity"][chosen] = -weights.diversity * redundancy[chosen]
        candidates = np.delete(candidates, place)
        redundancy = np.maximum(redundancy, likeness(chosen))
    rest = offered[~np.isin(offered, shown)]
    return Ranking(np.array([*shown, *rest[best_first(score[rest])]], int), score, weighted)
