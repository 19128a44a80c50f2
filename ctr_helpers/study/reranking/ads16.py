"""Stage 3 against real people's ratings, with every rater new to the system."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import logit

from ctr_helpers.ensemble import make_model
from ctr_helpers.evaluation import Interval, mean_interval
from ctr_helpers.report.ledger import Check, Finding, gain_check
from ctr_helpers.rerank import Recommender, Weights
from ctr_helpers.rerank.profile import named_values
from ctr_helpers.rerank.ranking import best_first
from ctr_helpers.rerank.writers.language_model import LanguageModel
from ctr_helpers.rerank.writers.local import choice_chat
from ctr_helpers.study.reranking.ads16_data import Ratings, score_held_out
from ctr_helpers.study.reranking.methods import (
    ENSEMBLE,
    FULL,
    SHOWN,
    TOP_FIVE,
    Method,
    Terms,
    alone,
    measure,
    pipelines,
    summarise,
    terms_of,
    variety,
)
from ctr_helpers.study.run import Study

METRICS = ("AUC", "nDCG@5", "hit rate")
COSINE, COSINE_FIVE, JUDGE = (
    "whole-profile cosine",
    "top five: whole-profile cosine",
    "top five: language model",
)
RANDOM_DRAWS = 10
GAINS_TABLE = "ads16_gains"
GAINS = [  # method, over, metric
    (JUDGE, ENSEMBLE, "hit rate"),
    (TOP_FIVE, ENSEMBLE, "hit rate"),
    (COSINE_FIVE, ENSEMBLE, "hit rate"),
    (COSINE, "random", "AUC"),
    (FULL, ENSEMBLE, "AUC"),
    (FULL, "without relevance", "AUC"),
    (FULL, ENSEMBLE, "nDCG@5"),
]


def held_out_terms(study: Study, data: Ratings, recommender: Recommender) -> list[dict[str, np.ndarray]]:
    """Each person's terms, from models and feedback that hold none of that person's fold."""
    params, users = study.params, data.users.to_dict("records")
    folds = data.folds(params.rating_folds, params.seed)
    screen = "tfidf" if params.embedder == "tfidf" else "minilm"
    task = {"data": data, "model": params.rating_model, "embedder": screen, "seed": params.seed}
    has_networks = params.rating_model == "ensemble" or hasattr(make_model(params.rating_model), "device")
    task |= {"settings": study.hardware if has_networks else {}}
    fits = study.map(score_held_out, [task | {"people": people} for people in folds], "ADS-16 folds")
    terms = {}
    for fold, people in enumerate(folds):
        recommender.set_feedback(data.without(people).rename(columns={"liked": "clicked"}))
        for row, person in enumerate(people):
            visit, profile = recommender.visit(users[person]), named_values(users[person])
            if recommender.embedder == "gemini":  # only what a writer may see leaves the machine
                profile = {"interests": ", ".join(entry.topic for entry in visit.entries)}
            terms[person] = terms_of(visit) | {
                name: logit(fits[fold][name][row]) for name in ("ensemble", "click")
            }
            terms[person]["cosine"] = recommender.meanings.literal_cosine(profile)
    recommender.set_feedback(None)
    return [terms[person] for person in range(len(users))]


def judge_top_five(
    judge: LanguageModel, data: Ratings, people: Sequence[Terms], recommender: Recommender
) -> np.ndarray:
    """(people, ads): the local writer's score of the ensemble's best five of the ads that each rated."""
    chats, places = [], []
    for person, (user, liked) in enumerate(zip(data.users.to_dict("records"), data.liked(), strict=True)):
        entries = recommender.meanings.best_first(recommender.visit(user).entries)
        topics, rated = (
            [entry.topic for entry in entries if not entry.private],
            np.flatnonzero(~np.isnan(liked)),
        )
        for index in rated[best_first(people[person]["ensemble"][rated])[:SHOWN]]:
            ad = recommender.pool.ads[index]
            chats.append(choice_chat(topics, ad.category, ad.text))
            places.append((person, index))
    odds = np.zeros((len(people), len(data.ads)))
    odds[tuple(np.transpose(places))] = judge.agreement(chats)
    return odds


class RatingsTest:
    """`measured` holds every method's measures for every person of ADS-16."""

    def __init__(self, study: Study, data: Ratings) -> None:
        params, self.data = study.params, data
        weights, self.judge = Weights.parse(params.term_weights), params.rating_judge
        self.recommender = Recommender(
            None, data.ads, embedder=params.embedder, weights=weights, cache_dir=study.cache_dir
        )
        people, liked = held_out_terms(study, data, self.recommender), data.liked()
        folds = data.folds(params.rating_folds, params.seed)
        methods = {ENSEMBLE: alone("ensemble"), COSINE: alone("cosine"), COSINE_FIVE: alone("cosine", SHOWN)}
        if self.judge:
            odds = judge_top_five(LanguageModel(self.judge, study.cache_dir), data, people, self.recommender)
            people = [terms | {"judge": row} for terms, row in zip(people, odds, strict=True)]
            methods[JUDGE] = alone("judge", SHOWN)
        methods |= pipelines(weights)
        methods["text alone"] = Method(weights.model_copy(update={"click": 0.0, "feedback": 0.0}))
        random, draws = np.random.default_rng(params.seed), []
        for _ in range(RANDOM_DRAWS):
            shuffled = [{**terms, "random": random.random(len(data.ads))} for terms in people]
            draws.append(measure(alone("random"), shuffled, self.recommender, liked, folds))
        self.measured = {"random": pd.concat(draws).groupby(level=0).mean()}
        self.measured |= {
            name: measure(way, people, self.recommender, liked, folds) for name, way in methods.items()
        }
        self.scored = int(self.measured[FULL]["AUC"].count())

    def __repr__(self) -> str:
        return f"ADS-16: {len(self.measured)} methods, scored on {self.scored} people"

    def sample(self) -> pd.DataFrame:
        ratings = self.data.ratings
        share = ratings.groupby("user_id")["liked"].mean()
        counts = {
            "people": len(share),
            "liked nothing": int((share == 0).sum()),
            "liked everything": int((share == 1).sum()),
            "people scored": self.scored,
            "rated ads": ratings["ad_id"].nunique(),
            "ratings": len(ratings),
            "share liked": ratings["liked"].mean(),
        }
        return pd.DataFrame([counts])

    def accuracy(self) -> pd.DataFrame:
        return summarise(self.measured, METRICS)

    def differences(self) -> pd.DataFrame:
        """Each method less our pipeline, paired by person."""
        others = {name: frame - self.measured[FULL] for name, frame in self.measured.items() if name != FULL}
        return summarise(others, METRICS)

    def variety(self) -> pd.DataFrame:
        return variety(self.measured)

    def gains(self) -> pd.DataFrame:
        """The paired comparisons that the verdicts rest on."""
        rows = []
        for method, over, metric in GAINS:
            if method in self.measured and over in self.measured:
                gain = mean_interval((self.measured[method] - self.measured[over])[metric])
                rows.append({"method": method, "over": over, "metric": metric, **gain.columns("gain")})
        return pd.DataFrame(rows)

    def findings(self) -> list[Finding]:
        embedder = {"minilm": "MiniLM", "tfidf": "TF-IDF", "gemini": "Gemini"}[self.recommender.embedder]
        return findings(self.gains(), f"{self.scored} people of ADS-16", embedder, self.judge)


def findings(table: pd.DataFrame, sample: str, embedder: str, judge: str | None) -> list[Finding]:
    gains = {(row[0], row[1], row[2]): Interval(*row[3:]) for row in table.itertuples(index=False)}

    def check(what: str, *key: str, beside: bool = False) -> list[Check]:
        if key not in gains:
            return []
        return [gain_check(what, gains[key], table=GAINS_TABLE, sample=sample, beside=beside)]

    model, hit = (judge or "").split("/")[-1], "top pick liked"
    among_five = [
        *check(f"{model} picks among the five ({hit})", JUDGE, ENSEMBLE, "hit rate"),
        *check(f"The five criteria as numbers ({hit}; {embedder})", TOP_FIVE, ENSEMBLE, "hit rate"),
        *check(f"The profile-ad cosine ({hit}; {embedder})", COSINE_FIVE, ENSEMBLE, "hit rate"),
        *check(
            f"That cosine over chance (AUC; {embedder}, whole pool)", COSINE, "random", "AUC", beside=True
        ),
    ]
    found = (
        f"On {sample}, reranking the ensemble's five by the paper's criteria changed the share who liked "
        f"the top pick by {gains[TOP_FIVE, ENSEMBLE, 'hit rate']:+.2f}."
    )
    if judge:
        gain = gains[JUDGE, ENSEMBLE, "hit rate"]
        found += f" Letting {model} choose, in place of Gemini, changed it by {gain:+.2f}."
    whole = f"{embedder}, whole pool"
    whole_pool = [
        *check(f"Our pipeline over the ensemble (AUC; {whole})", FULL, ENSEMBLE, "AUC"),
        *check(f"What its relevance term adds (AUC; {whole})", FULL, "without relevance", "AUC"),
        *check(f"The five shown (nDCG@5; {whole})", FULL, ENSEMBLE, "nDCG@5", beside=True),
    ]
    ours = (
        f"Over the whole pool, which the paper never reranks, our pipeline changed per-user AUC by "
        f"{gains[FULL, ENSEMBLE, 'AUC']:+.3f} ({embedder}), and nDCG of the five shown by "
        f"{gains[FULL, ENSEMBLE, 'nDCG@5']:+.2f}."
    )
    return [
        Finding("A", "The language stage improves the pick among the five", found, among_five),
        Finding("ours", "Matching each stated interest improves on the click model", ours, whole_pool),
    ]


def load_ratings(study: Study) -> Ratings | None:
    folder = study.data_dir / "ads16" if study.data_dir else None
    return Ratings.read(folder) if folder and folder.is_dir() else None
