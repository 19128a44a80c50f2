"""Stage 3 of paper A: candidates to reranked ads, with messages and reasons."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ctr_helpers.data.tables import Source
from ctr_helpers.rerank.demo import demo_model
from ctr_helpers.rerank.pool import Ad
from ctr_helpers.rerank.ranking import SHOWN, Weights
from ctr_helpers.rerank.recommender import Recommender
from ctr_helpers.rerank.results import RankedAd, Recommendation
from ctr_helpers.rerank.writers.template import TemplateWriter
from ctr_helpers.rerank.writing import make_writer

if TYPE_CHECKING:
    from ctr_helpers.predictor import Predictor


def recommend(
    model: "Predictor | str | Path | None" = None,
    *,
    users: Source,
    ads: Source,
    context: Mapping[str, Any] | None = None,
    top: int = SHOWN,
    shortlist: int | None = None,
    **options: Any,
) -> list[Recommendation]:
    """Each user's best ads. `options` are those of `Recommender`, which suits repeated calls better."""
    return list(
        Recommender(model, ads, **options).recommend_all(users, context, top=top, shortlist=shortlist)
    )
