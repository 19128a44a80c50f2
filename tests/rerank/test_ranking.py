"""Each term on its own, against an answer worked out another way."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from ctr_helpers.errors import InputError
from ctr_helpers.rerank import Weights
from ctr_helpers.rerank.feedback import Feedback
from ctr_helpers.rerank.pool import Ad, AdPool
from ctr_helpers.rerank.profile import Entry, ProfileReader
from ctr_helpers.rerank.ranking import SCORE_TERMS, rank
from ctr_helpers.rerank.text_terms import Meanings


def only(**weights):
    return Weights(**dict.fromkeys(Weights.model_fields, 0) | weights)


def ids(result):
    return [ad.ad_id for ad in result.ads]


def test_profiles_split_into_items_without_ids_or_other_fields():
    user = {"ID": "u1", "Likes": "Team sports (rugby, golf); R&amp;B", "ageBand": "old", "x": 3.5, "y": None}
    user["hobbies"] = "B2B software, 1980s music, a99f214a, 555-123-4567"
    entries = (
        ProfileReader(by_meaning=False, allow_sensitive=False).read(user, {"site": ["news", "cars"]}).entries
    )
    topics = ["Team sports (rugby, golf)", "R&B", "B2B software", "1980s music", "news", "cars"]
    assert [entry.topic for entry in entries] == topics


def test_relevance_follows_interests_and_context_but_not_dislikes(build):
    recommender = build(weights=only(relevance=1))
    assert ids(recommender.recommend({"likes": "pianos, knitting"}))[0] == "piano"
    assert ids(recommender.recommend({"site": "music"}, {"Site": "cars"}))[0] == "tyres"
    assert ids(recommender.recommend({"a": "I do not like camping", "hobby": "pasta"}))[0] == "pasta"
    assert {ad.score for ad in recommender.recommend({}).ads} == {0}


def test_relevance_ignores_the_medium_of_an_interest(build):
    ads = pd.DataFrame({"ad_id": ["host", "pan"], "text": ["Websites, websites!", "A pan to cook in."]})
    assert ids(build(ads=ads, weights=only(relevance=1)).recommend({"visits": "cook websites"}))[0] == "pan"


def test_relevance_and_the_literal_cosine_by_hand():
    vectors = {"x": [1, 0, 0], "y": [0, 1, 0], "z": [0, 0, 1], "p": [0.8, 0.6, 0], "f: p": [0, 0.6, 0.8]}
    meanings = Meanings([Ad(t, t) for t in "xyz"], lambda texts: np.array([vectors[t] for t in texts], float))
    entries = [Entry("f", "p"), Entry("g", "z")]
    scores, meanings.clear_fit = meanings.relevance(entries, np.zeros(3, bool)), 0.7
    raw = np.exp(8) * np.array([0.8, 0.6, 0]) + np.exp(10) * np.array([0, 0, 1])
    np.testing.assert_allclose(scores, (raw - raw.mean()) / raw.std())
    assert meanings.fits(entries, [0, 1, 2]) == [entries[0], None, entries[1]]
    np.testing.assert_allclose(meanings.literal_cosine({"f": "p"}), [0, 0.6, 0.8])


def test_sentiment_prefers_the_cheerful_ad(build):
    texts = ["Awful, painful shoes.", "Brown shoes.", "Lovely, wonderful shoes."]
    ads = pd.DataFrame({"ad_id": ["sad", "flat", "glad"], "text": texts})
    assert ids(build(ads=ads, weights=only(sentiment=1)).recommend({})) == ["glad", "flat", "sad"]


def test_diversity_separates_like_ads_and_leaves_scores_alone(build, camper):
    plain = build(weights=only(relevance=1)).recommend(camper, top=6)
    varied = build(weights=only(relevance=1, diversity=20)).recommend(camper, top=6)
    assert set(ids(plain)[:2]) == {"tent", "stove"}
    assert ids(varied)[1] not in ("tent", "stove")
    assert {ad.ad_id: ad.score for ad in plain.ads} == {ad.ad_id: ad.score for ad in varied.ads}


@pytest.mark.parametrize("seed", range(10))
def test_ranking_is_maximal_marginal_relevance(seed):
    random = np.random.default_rng(seed)
    terms = {name: random.normal(size=12) for name in (*SCORE_TERMS, "exposure")}
    weights = Weights(**{name: 2 * random.random() for name in Weights.model_fields})
    close, candidates = random.random((12, 12)), random.permutation(12)[:9]
    score = [sum(getattr(weights, name) * terms[name][i] for name in SCORE_TERMS) for i in range(12)]
    expected = []
    for _ in range(5):
        worth = {
            i: score[i]
            + weights.exposure * terms["exposure"][i]
            - weights.diversity * max((close[j, i] for j in expected), default=0)
            for i in candidates
            if i not in expected
        }
        expected.append(max(worth, key=worth.get))
    expected += sorted(set(candidates) - set(expected), key=lambda i: -score[i])
    ranking = rank(terms, weights, close.__getitem__, candidates)
    assert ranking.order.tolist() == expected
    np.testing.assert_allclose(ranking.score, score)


def test_exposure_shares_first_place_between_categories(build, camper):
    def winners(**weights):
        recommender = build(weights=only(relevance=0.1, **weights))
        best = [recommender.recommend(camper, top=1).ads[0].ad_id for _ in range(30)]
        return pd.Series([recommender.pool.by_id[ad].category for ad in best]).value_counts()

    assert winners().to_dict() == {"camping": 30}
    assert len(balanced := winners(exposure=2)) >= 4 and balanced.max() <= 10


def test_threads_get_the_same_answers(build, camper):
    recommender = build(weights=Weights(exposure=0))
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(recommender.recommend, [camper] * 12))
    assert all(result == results[0] for result in results)
    assert recommender.exposure.seen.sum() == pytest.approx(12 * (1 / np.log2(np.arange(2, 7))).sum())


def test_feedback_recovers_known_lifts_though_keen_people_saw_one_ad(ads):
    random, count = np.random.default_rng(0), 40_000
    person = random.integers(200, size=count)
    keen = person < 100
    ad = np.where(random.random(count) < np.where(keen, 0.6, 0.4), 0, random.integers(1, 3, count))
    clicked = random.random(count) < np.where(keen, 0.3, 0.05) * np.array([1, 1, 2])[ad]
    frame = pd.DataFrame({"user_id": person, "ad_id": ads["ad_id"].to_numpy()[ad], "clicked": clicked})
    term = Feedback(frame, AdPool(ads)).term()
    np.testing.assert_allclose(term[:3] - term[0], np.log([1, 1, 2]), atol=0.08)


def test_feedback_counts_dwell_reaches_new_ads_and_distrusts_one_click(ads):
    pool = AdPool(ads)
    seen = pd.DataFrame({"ad_id": ["tent", "pasta"] * 50, "clicked": "no", "Dwell seconds": [20, 1] * 50})
    tent, stove, pasta, loan, *_ = Feedback(seen, pool).term()
    assert tent > stove > loan > pasta and loan == 0
    one_click = pd.DataFrame({"ad_id": ["tent", "pasta"], "clicked": [1, 0], "dwell": ["NA", None]})
    assert 0 < Feedback(one_click, pool).term()[0] < 0.25


def test_a_users_own_feedback_moves_their_ranking(build):
    rows = [(user, ad, (user == "a") == (ad == "pasta")) for user in "ab" for ad in ("pasta", "piano")] * 9
    recommender = build(weights=only(feedback=1))
    recommender.set_feedback(pd.DataFrame(rows, columns=["user_id", "ad_id", "clicked"]))
    assert [ids(recommender.recommend({"user_id": user}))[0] for user in "ab"] == ["pasta", "piano"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"ad_id": ["tent"], "clicked": ["maybe"]}, "Row 1 .* 'maybe'"),
        ({"ad_id": ["tent"], "clicked": [1], "dwell_seconds": [-2]}, "seconds"),
        ({"ad_id": ["other"], "clicked": [1]}, "'other'"),
        ({"ad_id": ["tent"]}, "no column 'clicked'"),
    ],
)
def test_bad_feedback_is_refused(ads, columns, message):
    with pytest.raises(InputError, match=message):
        Feedback(pd.DataFrame(columns), AdPool(ads))
