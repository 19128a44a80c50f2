"""Stage 3 against real people's ratings, with every rater new to the system."""

import numpy as np
import pandas as pd
from scipy.special import logit

from ctr_helpers.evaluation import Interval, mean_interval
from ctr_helpers.report.claims import Claim, gain_claim
from ctr_helpers.rerank import Recommender, Weights
from ctr_helpers.rerank.profile import named_values
from ctr_helpers.study.reranking.ads16_data import Ratings, score_held_out
from ctr_helpers.study.reranking.examples import guard_counts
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
    variety,
)
from ctr_helpers.study.run import Study

METRICS = ("AUC", "nDCG@5", "hit rate")
COSINE, COSINE_FIVE = "literal cosine", "literal cosine, ensemble's top five only"
RANDOM_DRAWS = 10
NOT_RUN = pd.DataFrame({"section": ["ADS-16"], "status": ["not run"]})


def held_out_terms(study: Study, data: Ratings, recommender: Recommender) -> list[Terms]:
    """Each person's terms, from models and feedback that hold none of that person's fold."""
    seed, model, users = study.params.seed, study.params.rating_model, data.users.to_dict("records")
    folds = data.folds(study.params.rating_folds, seed)
    tasks = [{"data": data, "people": people, "model": model, "seed": seed} for people in folds]
    fits = study.map(score_held_out, tasks, "ADS-16 folds")
    terms = {}
    for fold, people in enumerate(folds):
        recommender.set_feedback(data.without(people).rename(columns={"liked": "clicked"}))
        for row, person in enumerate(people):
            visit, profile = recommender.visit(users[person]), named_values(users[person])
            if recommender.embedder == "gemini":  # only what a writer may see leaves the machine
                profile = {f: ", ".join(e.text for e in visit.entries if e.field == f) for f in profile}
            cosine = recommender.meanings.literal_cosine(profile)
            terms[person] = visit.terms | {"click": logit(fits[fold]["p"][row]), "cosine": cosine}
    recommender.set_feedback(None)
    return [terms[person] for person in range(len(users))]


class RatingsTest:
    """Every method's measures for every person of ADS-16."""

    def __init__(self, study: Study, data: Ratings) -> None:
        self.data, weights = data, Weights.parse(study.params.term_weights)
        self.recommender = Recommender(
            None, data.ads, embedder=study.params.embedder, weights=weights, cache_dir=study.cache_dir
        )
        people, liked = held_out_terms(study, data, self.recommender), data.liked()
        folds = data.folds(study.params.rating_folds, study.params.seed)
        methods = {
            ENSEMBLE: alone("click"),
            COSINE: alone("cosine"),
            COSINE_FIVE: alone("cosine", SHOWN),
            "text alone": Method(weights.model_copy(update={"click": 0.0, "feedback": 0.0})),
            **pipelines(weights),
        }
        random, draws = np.random.default_rng(study.params.seed), []
        for _ in range(RANDOM_DRAWS):
            shuffled = [{**terms, "random": random.random(len(data.ads))} for terms in people]
            draws.append(measure(alone("random"), shuffled, self.recommender, liked, folds))
        self.measured = {"random": pd.concat(draws).groupby(level=0).mean()}
        self.measured |= {
            name: measure(way, people, self.recommender, liked, folds) for name, way in methods.items()
        }
        self.scored = int(self.measured[FULL]["AUC"].count())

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
        """Each method less the full pipeline, paired by person."""
        others = {name: frame - self.measured[FULL] for name, frame in self.measured.items() if name != FULL}
        return summarise(others, METRICS)

    def variety(self) -> pd.DataFrame:
        return variety(self.measured)

    def guard(self) -> pd.DataFrame:
        """Templates on this data set's noisy text."""
        return pd.DataFrame([guard_counts(list(self.recommender.recommend_all(self.data.users)))])

    def _gain(self, method: str, over: str, metric: str) -> Interval:
        return mean_interval((self.measured[method] - self.measured[over])[metric])

    def claims(self) -> list[Claim]:
        tests = {
            "The profile-ad cosine ranks ads better than chance (per-user AUC)": (COSINE, "random", "AUC"),
            "That cosine improves the pick among the ensemble's five (hit rate)": (
                COSINE_FIVE,
                ENSEMBLE,
                "hit rate",
            ),
            "The five criteria improve the pick among the ensemble's five (hit rate)": (
                TOP_FIVE,
                ENSEMBLE,
                "hit rate",
            ),
            "The five criteria improve on the ensemble over all ads (per-user AUC)": (FULL, ENSEMBLE, "AUC"),
        }
        size = f"{self.scored} people of ADS-16; {self.recommender.embedder} embeddings"
        return [gain_claim("A", claim, None, self._gain(*test), size) for claim, test in tests.items()]


def load_ratings(study: Study) -> Ratings | None:
    folder = study.data_dir / "ads16" if study.data_dir else None
    return Ratings.read(folder) if folder and folder.is_dir() else None
