"""All three stages for a user with no history: settle what they may see, rank it, reword and explain."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import logit

from ctr_helpers.data import InputWarning, read_table
from ctr_helpers.data.tables import Source
from ctr_helpers.errors import InputError, naming
from ctr_helpers.rerank.briefs import Brief, Candidate, Writer
from ctr_helpers.rerank.clicks import Chances, ClickModel
from ctr_helpers.rerank.columns import first_column, need_column, unique_ids
from ctr_helpers.rerank.eligibility import Eligibility
from ctr_helpers.rerank.embedders import make_embedder
from ctr_helpers.rerank.feedback import Feedback
from ctr_helpers.rerank.pool import Ad, AdPool
from ctr_helpers.rerank.profile import Entry, Profile, ProfileReader
from ctr_helpers.rerank.ranking import SHOWN, Exposure, Ranking, Weights, best_first, rank
from ctr_helpers.rerank.reasons import personal_line
from ctr_helpers.rerank.results import RankedAd, Recommendation
from ctr_helpers.rerank.text_terms import CLEAR_FIT, Meanings, sentiment
from ctr_helpers.rerank.writing import Text, Written, make_writer, write_guarded

if TYPE_CHECKING:
    from ctr_helpers.predictor import Predictor

Fields = Mapping[str, Any]
USERS_PER_BATCH = 32
REWRITES = 3  # of each ad, where the click model reads text


@dataclass(frozen=True)
class Visit:
    """One user in one context, measured against every ad."""

    user_id: str | None
    entries: list[Entry]
    offered: np.ndarray  # the ads that they may be shown, in the click model's order
    withheld: dict[str, list[str]]
    terms: dict[str, np.ndarray]  # unweighted
    p_click: np.ndarray | None
    averaged_over: list[str]
    notes: list[str]
    model_inputs: tuple[Fields, Fields]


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
        interests: Collection[str] = (),
        block: Collection[str] = (),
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
        embed = make_embedder(embedder, [f"{ad.category} {ad.text}" for ad in self.pool.ads], cache_dir)
        self._interests = [interests] if isinstance(interests, str) else list(interests)
        self.reader = ProfileReader(embedder != "tfidf", allow_sensitive, self._interests)
        self.eligibility = Eligibility(
            self.pool, embedder != "tfidf", [block] if isinstance(block, str) else block
        )
        self.impersonal = self.eligibility.restricted.copy()
        if not allow_sensitive:
            self.impersonal |= self.eligibility.sensitive
        self.meanings = Meanings(self.pool.ads, embed, CLEAR_FIT[embedder])
        self.exposure = Exposure(self.pool.category_codes, self.impersonal)
        self._sentiment = sentiment(ad.text for ad in self.pool.ads)

    def __repr__(self) -> str:
        return f"Recommender({len(self.pool):,} ads, embedder={self.embedder!r}, writer={self.writer.name!r})"

    def set_feedback(self, feedback: Source | None) -> None:
        self.feedback = Feedback(feedback, self.pool)
        for note in self.feedback.notes:
            warnings.warn(note, InputWarning, stacklevel=2)

    def _chances(self, clicks: ClickModel, profile: Profile, user: Fields, context: Fields) -> Chances:
        """A restricted ad is scored as if nothing were known of the person's interests."""
        chances = clicks.probabilities(profile.for_model(user), profile.for_model(context))
        restricted = np.flatnonzero(self.eligibility.restricted)
        if len(restricted) and profile.interest_fields:
            blind = profile.for_model(user, interests=False), profile.for_model(context, interests=False)
            chances.p[restricted] = clicks.probabilities(*blind, restricted).p
        return chances

    def visit(self, user: Fields, context: Fields | None = None) -> Visit:
        """The terms of `score` for every ad. Where the two share a field, `context` wins."""
        context = dict(context or {})
        column = first_column(user, *self._user_columns)
        user_id = str(user[column]) if column else None
        keyed = {**user, key: user[column]} if column and (key := self._user_columns[0]) else user
        anonymous = {name: value for name, value in user.items() if not first_column(self._identifiers, name)}
        with naming(f"user {user_id or ''}".strip()):
            profile = self.reader.read(anonymous, context, user_id)
            chances = self._chances(self.clicks, profile, keyed, context) if self.clicks else None
        # What Gemini embeds leaves the machine.
        entries = [entry for entry in profile.entries if not (entry.private and self.embedder == "gemini")]
        terms = {
            "click": logit(chances.p.clip(1e-9, 1 - 1e-9)) if chances else np.zeros(len(self.pool)),
            "relevance": self.meanings.relevance(entries, self.impersonal),
            "sentiment": self._sentiment,
            "feedback": np.where(self.impersonal, self.feedback.term(), self.feedback.term(user_id)),
        }
        withheld, order = self.eligibility.withheld(profile), best_first(terms["click"])
        unseen = [f"The model never saw this {name}." for name in chances.unseen] if chances else []
        return Visit(
            user_id,
            entries,
            order[~np.isin(order, np.concatenate([[], *withheld.values()]))],
            {why: [self.pool.ads[index].ad_id for index in ads] for why, ads in withheld.items()},
            terms,
            chances.p if chances else None,
            chances.averaged_over if chances else [],
            profile.notes + unseen,
            (profile.for_model(keyed), profile.for_model(context)),
        )

    def eligible(self, user: Fields, context: Fields | None = None) -> list[Ad]:
        """The ads that this person may be shown, in the table's order."""
        return [self.pool.ads[index] for index in sorted(self.visit(user, context).offered)]

    def recommend(
        self,
        user: Fields,
        context: Fields | None = None,
        *,
        top: int = SHOWN,
        shortlist: int | None = None,
        writer: Writer | None = None,
    ) -> Recommendation:
        """Rank the eligible ads. With `shortlist`, only so many of the model's best can come first."""
        return self.recommend_batch([(user, context)], top=top, shortlist=shortlist, writer=writer)[0]

    def recommend_all(
        self, users: Source, context: Fields | None = None, *, top: int = SHOWN, shortlist: int | None = None
    ) -> Iterator[Recommendation]:
        """One recommendation for each row, in order. A language model is given several users at a time."""
        frame = read_table(users).drop_duplicates()
        unique_ids(frame, need_column(frame, "users", *self._user_columns), "users")
        for name in self._interests:
            need_column(frame, "users", name)
        visits = ((user, context) for user in frame.to_dict("records"))
        while batch := list(islice(visits, USERS_PER_BATCH)):
            yield from self.recommend_batch(batch, top=top, shortlist=shortlist)

    def by_click(self, user: Fields, context: Fields | None = None, *, top: int = SHOWN) -> Recommendation:
        """The model's own best eligible ads in their original words: stages 1 and 2 alone."""
        visit = self.visit(user, context)
        if visit.p_click is None:
            raise InputError("Ranking by the chance of a click needs a model.")
        click = visit.terms["click"]
        result = self._listed(visit, Ranking(visit.offered, click, {"click": click}), visit.offered[:top])
        for ad in result.ads:
            ad.message = self.pool.by_id[ad.ad_id].text
        return result

    def recommend_batch(
        self,
        users_in_context: Sequence[tuple[Fields, Fields | None]],
        *,
        top: int = SHOWN,
        shortlist: int | None = None,
        writer: Writer | None = None,
    ) -> list[Recommendation]:
        if top < 1 or (shortlist is not None and shortlist < 1):
            raise InputError("top and shortlist must be 1 or more.")
        visits, writer = [self.visit(*pair) for pair in users_in_context], writer or self.writer
        rankings = [self.rank(visit, shortlist) for visit in visits]
        briefs = list(map(self.brief, visits, rankings))
        drafted = iter(write_guarded(writer, [brief for brief in briefs if brief.candidates]))
        results = []
        for visit, ranking, brief in zip(visits, rankings, briefs, strict=True):
            written = next(drafted) if brief.candidates else Written([], None, 0)
            first = [ranking.order[text.candidate] for text in written.texts]
            result = self._listed(visit, ranking, [*first, *ranking.order[len(first) : top]][:top])
            for ad, index, text in zip(result.ads, first, written.texts, strict=False):
                self._word(ad, index, text, visit)
                ad.personal = personal_line(brief.candidates[text.candidate], ad.rank - 1)
            result.writer, result.writer_model, result.retried = writer.name, written.model, written.retried
            results.append(result)
        return results

    def rank(self, visit: Visit, shortlist: int | None = None) -> Ranking:
        """The five count as exposure however many are listed, so `top` changes no later user's ads."""
        shortlist = max(shortlist, SHOWN) if shortlist and self.clicks else None
        terms = visit.terms | {"exposure": self.exposure.term()}
        ranking = rank(terms, self.weights, self.meanings.likeness, visit.offered, shortlist)
        self.exposure.record(ranking.order[:SHOWN])
        return ranking

    def brief(self, visit: Visit, ranking: Ranking) -> Brief:
        """What a writer may know."""
        five, entries = (
            ranking.order[:SHOWN].tolist(),
            [entry for entry in visit.entries if not entry.private],
        )
        candidates = []
        for index, match in zip(five, self.meanings.fits(entries, five), strict=True):
            ad, impersonal = self.pool.ads[index], bool(self.impersonal[index])
            if impersonal or self.weights.relevance <= 0:
                match = None
            candidates.append(
                Candidate(ad, self.pool.brand_names(ad), ranking.terms_of(index), match, impersonal)
            )
        usual = {
            name: float(np.median(values[ranking.order])) for name, values in ranking.terms.items() if five
        }
        rewrites = REWRITES if self.clicks and self.clicks.wording else 1
        return Brief(self.meanings.best_first(entries), candidates, self.allow_sensitive, usual, rewrites)

    def _listed(self, visit: Visit, ranking: Ranking, order: Sequence[int] | np.ndarray) -> Recommendation:
        ads = [
            RankedAd(
                ad_id=self.pool.ads[index].ad_id,
                rank=place + 1,
                p_click=None if visit.p_click is None else visit.p_click[index],
                score=ranking.score[index],
                terms=ranking.terms_of(index),
            )
            for place, index in enumerate(order)
        ]
        return Recommendation(
            user_id=visit.user_id,
            ads=ads,
            withheld=visit.withheld,
            notes=visit.notes,
            embedder=self.embedder,
            averaged_over=visit.averaged_over,
            simulated=self._simulated,
        )

    def _word(self, ad: RankedAd, index: int, text: Text, visit: Visit) -> None:
        """A click model that reads text picks among the original and its rewrites."""
        original = self.pool.ads[index].text
        ad.message = text.rewrites[0] if text.rewrites else original
        if text.rewrites and self.clicks and self.clicks.wording:
            options = [original, *text.rewrites]
            chances = self.clicks.of_wordings(*visit.model_inputs, index, options)
            ad.message, ad.wordings = (
                options[chances.argmax()],
                dict(zip(options, chances.tolist(), strict=True)),
            )
        ad.reason, ad.flags = text.reason or None, text.flags
        ad.reworded = [
            part
            for part, own in {"message": ad.message != original, "reason": text.own_reason}.items()
            if own
        ]
