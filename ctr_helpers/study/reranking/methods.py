"""The ways of ranking that notebook 06 compares, and how a list of five is measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import entropy

from ctr_helpers.evaluation import auc, mean_interval
from ctr_helpers.rerank import Recommender, Weights
from ctr_helpers.rerank.ranking import DISCOUNTS, SHOWN, Exposure, best_first, rank
from ctr_helpers.rerank.recommender import Visit

ENSEMBLE, FULL, TOP_FIVE = "ensemble alone", "our pipeline", "top five: the paper's criteria"
PAPER_SENTIMENT = 0.2  # the paper gives its criteria no weights; this is a modest one
Terms = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Method:
    weights: Weights
    first: str = "click"  # the values that take the click term's place
    shortlist: int | None = None  # by the ensemble; None reranks the whole pool
    screened: bool = True  # it shows only eligible ads. The paper has no such step


def alone(values: str, shortlist: int | None = None) -> Method:
    weights = Weights(**dict.fromkeys(Weights.model_fields, 0.0) | {"click": 1.0})
    return Method(weights, values, shortlist, screened=False)


def pipelines(weights: Weights) -> dict[str, Method]:
    """The paper's criteria on its five; ours on the whole pool; and ours with each term changed."""
    with_sentiment = weights.model_copy(update={"sentiment": weights.sentiment or PAPER_SENTIMENT})
    methods = {TOP_FIVE: Method(with_sentiment, "ensemble", SHOWN, screened=False), FULL: Method(weights)}
    for name, weight in weights:
        if weight:
            methods[f"without {name}"] = Method(weights.model_copy(update={name: 0.0}))
    if not weights.sentiment:
        methods["with sentiment"] = Method(with_sentiment)
    return methods


def terms_of(visit: Visit) -> dict[str, np.ndarray]:
    """With what only the study needs: the ensemble's own order, and which ads are eligible."""
    click = visit.terms["click"]
    return visit.terms | {"ensemble": click, "eligible": np.isin(np.arange(len(click)), visit.offered)}


def ndcg(liked_in_order: np.ndarray, liked_in_all: int) -> float:
    return liked_in_order @ DISCOUNTS[: len(liked_in_order)] / DISCOUNTS[:liked_in_all].sum()


def measure(
    method: Method,
    people: Sequence[Terms],
    recommender: Recommender,
    liked: np.ndarray | None = None,
    folds: Sequence[np.ndarray] = (),
) -> pd.DataFrame:
    """One row a person, served in turn. With ratings, each chooses among the ads that they rated.

    Each fold keeps its own exposure: other folds' lists were shaped by this fold's ratings.
    """
    codes, likeness = recommender.pool.category_codes, recommender.meanings.likeness
    exposures, rows = [Exposure(codes, recommender.impersonal) for _ in range(len(folds) or 1)], []
    fold_of = {person: fold for fold, members in enumerate(folds) for person in members}
    for person, terms in enumerate(people):
        exposure = exposures[fold_of.get(person, 0)]
        offered = np.arange(len(codes)) if liked is None else np.flatnonzero(~np.isnan(liked[person]))
        allowed = offered[terms["eligible"][offered]] if method.screened else offered
        allowed = allowed[best_first(terms["ensemble"][allowed])]
        used = {name: terms[name] for name in ("relevance", "sentiment", "feedback")}
        used |= {"click": terms[method.first], "exposure": exposure.term()}
        ranking = rank(used, method.weights, likeness, allowed, method.shortlist)
        exposure.record(five := ranking.order[:SHOWN])
        close = {index: likeness(index) for index in five}
        row = {
            "categories in five": float(len(set(codes[five]))),
            "distance in five": 1 - np.mean([close[a][b] for a, b in combinations(five, 2)] or [1.0]),
        }
        if liked is not None and 0 < (count := int(liked[person, offered].sum())) < len(offered):
            row["nDCG@5"], row["hit rate"] = ndcg(liked[person, five], count), liked[person, five[0]]
            if method.shortlist is None:  # a shortlist does not order every ad
                row["AUC"] = auc(liked[person, offered], ranking.score[offered])
        rows.append(row)
    seen = np.sum([exposure.seen for exposure in exposures], axis=0)
    # The perplexity of the categories' shares of attention, over their number: 1 is even.
    return pd.DataFrame(rows).assign(**{"exposure balance": np.exp(entropy(seen)) / len(seen)})


def summarise(measured: Mapping[str, pd.DataFrame], columns: Sequence[str]) -> pd.DataFrame:
    """Each method's mean over people, with Student's 95% interval."""
    rows = []
    for name, frame in measured.items():
        row: dict[str, object] = {"method": name}
        for column in columns:
            row |= mean_interval(frame.get(column, [])).columns(column)
        rows.append(row)
    return pd.DataFrame(rows)


def variety(measured: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    balance = [frame["exposure balance"].iloc[0] for frame in measured.values()]
    return summarise(measured, ["categories in five", "distance in five"]).assign(
        **{"exposure balance": balance}
    )
