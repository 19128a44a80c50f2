"""All three stages for a user with no history: score the pool, rerank, rewrite and explain."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import logit

from ctr_helpers.data import read_table
from ctr_helpers.data.tables import Source, blaming
from ctr_helpers.errors import InputError
from ctr_helpers.rerank.briefs import Brief, Candidate, Writer
from ctr_helpers.rerank.clicks import ClickModel
from ctr_helpers.rerank.columns import first_column, need_column, unique_ids
from ctr_helpers.rerank.embedders import make_embedder
from ctr_helpers.rerank.feedback import Feedback
from ctr_helpers.rerank.pool import AdPool
from ctr_helpers.rerank.profile import Entry, read_entries
from ctr_helpers.rerank.ranking import SHOWN, Exposure, Ranking, Weights, best_first, rank
from ctr_helpers.rerank.results import RankedAd, Recommendation
from ctr_helpers.rerank.text_terms import Meanings, sentiment
from ctr_helpers.rerank.writing import Written, make_writer, write_guarded

if TYPE_CHECKING:
    from ctr_helpers.predictor import Predictor

Fields = Mapping[str, Any]
USERS_PER_BATCH = 32


@dataclass(frozen=True)
class Visit:
    """One user in one context, measured against every ad."""

    user_id: str | None
    entries: list[Entry]
    matches: list[Entry | None]
    terms: dict[str, np.ndarray]  # unweighted
    p_click: np.ndarray | None
    averaged_over: list[str]


class Recommender:
    """Build once, then call from any thread. Only the exposure term remembers earlier users."""

    def __init__(
        self,
        model: "Predictor | str | Path | None",
        ads: Source,
        *,
        embedder: str = "minilm",
        writer: str | Writer = "template",
        feedback: Source | None = None,
        weights: Weights | None = None,
        text: str | None = None,
        allow_sensitive: bool = False,
        cache_dir: Path | None = None,
    ) -> None:
        self.writer = make_writer(writer, cache_dir=cache_dir) if isinstance(writer, str) else writer
        self.weights, self.embedder, self.allow_sensitive = weights or Weights(), embedder, allow_sensitive
        if isinstance(model, str | Path):
            from ctr_helpers.predictor import load_model

            model = load_model(model)
        self.pool = AdPool(ads, text, id_column=model.schema.ad if model else None)
        self._user_columns = (model.schema.user if model else None, "user_id", "user", "uid", "id")
        self._identifiers = model.schema.identifiers if model else ()
        self._simulated = bool(model and model.simulated)
        self.clicks = ClickModel(model, self.pool) if model else None
        self.set_feedback(feedback)
        corpus = [f"{ad.category} {ad.text}" for ad in self.pool.ads]
        self.meanings = Meanings(self.pool.ads, make_embedder(embedder, corpus, cache_dir))
        self.exposure = Exposure(self.pool.category_codes)
        self._sentiment = sentiment(self.pool.ads)

    def set_feedback(self, feedback: Source | None) -> None:
        self.feedback = Feedback(feedback, self.pool)

    def visit(self, user: Fields, context: Fields | None = None) -> Visit:
        """The terms of `score` for every ad. Where the two share a field, `context` wins."""
        context = dict(context or {})
        column = first_column(user, *self._user_columns)
        user_id = str(user[column]) if column else None
        keyed = {**user, key: user[column]} if column and (key := self._user_columns[0]) else user
        hidden = [*context, *self._identifiers]
        anonymous = {name: value for name, value in user.items() if not first_column(hidden, name)}
        with blaming(f"user {user_id or ''}".strip()):
            entries = read_entries(anonymous, context, user_id, self.allow_sensitive)
            p_click, averaged = self.clicks.probabilities(keyed, context) if self.clicks else (None, [])
        if self.embedder == "gemini":  # what is embedded leaves the machine
            entries = [entry for entry in entries if not entry.private]
        relevance, matches = self.meanings.relevance(entries)
        terms = {
            "click": np.zeros(len(self.pool)) if p_click is None else logit(p_click.clip(1e-9, 1 - 1e-9)),
            "relevance": relevance,
            "sentiment": self._sentiment,
            "feedback": self.feedback.term(user_id),
        }
        return Visit(user_id, entries, matches, terms, p_click, averaged)

    def recommend(
        self,
        user: Fields,
        context: Fields | None = None,
        *,
        top: int = SHOWN,
        shortlist: int = SHOWN,
        writer: Writer | None = None,
    ) -> Recommendation:
        """Rerank the model's best `shortlist` ads (or `top`, if more). Without a model, rank all."""
        return self.recommend_batch([(user, context)], top=top, shortlist=shortlist, writer=writer)[0]

    def recommend_all(
        self, users: Source, context: Fields | None = None, *, top: int = SHOWN, shortlist: int = SHOWN
    ) -> Iterator[Recommendation]:
        """One recommendation for each row, in order. A language model is given several users at a time."""
        frame = read_table(users).drop_duplicates()
        unique_ids(frame, need_column(frame, "users", *self._user_columns), "users")
        visits = ((user, context) for user in frame.to_dict("records"))
        while batch := list(islice(visits, USERS_PER_BATCH)):
            yield from self.recommend_batch(batch, top=top, shortlist=shortlist)

    def by_click(self, user: Fields, context: Fields | None = None, *, top: int = SHOWN) -> Recommendation:
        """The model's own best ads in their original words: stages 1 and 2 alone."""
        visit = self.visit(user, context)
        if visit.p_click is None:
            raise InputError("Ranking by the chance of a click needs a model.")
        click = visit.terms["click"]
        ranking = Ranking(best_first(click), click, {"click": click})
        ads = [self._ranked(visit, ranking, i, place) for place, i in enumerate(ranking.order[:top])]
        for ad in ads:
            ad.message = self.pool.by_id[ad.ad_id].text
        return Recommendation(
            user_id=visit.user_id, ads=ads, averaged_over=visit.averaged_over, simulated=self._simulated
        )

    def recommend_batch(
        self,
        users_in_context: Sequence[tuple[Fields, Fields | None]],
        *,
        top: int = SHOWN,
        shortlist: int = SHOWN,
        writer: Writer | None = None,
    ) -> list[Recommendation]:
        if min(top, shortlist) < 1:
            raise InputError(f"top and shortlist must be 1 or more, not {min(top, shortlist)}.")
        visits, writer = [self.visit(*pair) for pair in users_in_context], writer or self.writer
        rankings = []
        for visit in visits:
            candidates = best_first(visit.terms["click"])[: max(top, shortlist) if self.clicks else None]
            terms = visit.terms | {"exposure": self.exposure.term()}
            rankings.append(rank(terms, self.weights, self.meanings.likeness, candidates))
            self.exposure.record(rankings[-1].order[: min(top, SHOWN)])
        written = write_guarded(writer, list(map(self.brief, visits, rankings)))
        return [self._assemble(*parts, top, writer) for parts in zip(visits, rankings, written, strict=True)]

    def brief(self, visit: Visit, ranking: Ranking) -> Brief:
        """What a writer may know."""
        candidates = []
        for index in ranking.order[:SHOWN]:
            ad, match = self.pool.ads[index], visit.matches[index]
            quotable = match if match and not match.private else None
            candidates.append(Candidate(ad, self.pool.brand_names(ad), ranking.terms_of(index), quotable))
        usual = {name: float(values[ranking.order].mean()) for name, values in ranking.terms.items()}
        return Brief([e for e in visit.entries if not e.private], candidates, self.allow_sensitive, usual)

    def _ranked(self, visit: Visit, ranking: Ranking, index: int, place: int) -> RankedAd:
        return RankedAd(
            ad_id=self.pool.ads[index].ad_id,
            rank=place + 1,
            p_click=None if visit.p_click is None else visit.p_click[index],
            score=ranking.score[index],
            terms=ranking.terms_of(index),
        )

    def _assemble(
        self, visit: Visit, ranking: Ranking, written: Written, top: int, writer: Writer
    ) -> Recommendation:
        order = [*(ranking.order[text.candidate] for text in written.texts), *ranking.order[SHOWN:top]]
        ads = [self._ranked(visit, ranking, index, place) for place, index in enumerate(order[:top])]
        for ad, text in zip(ads, written.texts, strict=False):
            ad.message, ad.reason, ad.flags = text.message, text.reason, text.flags
        return Recommendation(
            user_id=visit.user_id,
            ads=ads,
            writer=writer.name,
            writer_model=written.model,
            embedder=self.embedder,
            averaged_over=visit.averaged_over,
            simulated=self._simulated,
            retried=written.retried,
        )
