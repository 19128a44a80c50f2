"""The evaluation of notebook 06, on made-up raters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score, roc_auc_score

from ctr_helpers.data import demo_ads, demo_users
from ctr_helpers.rerank import Recommender, Weights
from ctr_helpers.study import Study
from ctr_helpers.study.reranking import ads16
from ctr_helpers.study.reranking.ads16 import RatingsTest, held_out_terms, load_ratings
from ctr_helpers.study.reranking.ads16_data import Ratings
from ctr_helpers.study.reranking.cards import Cards
from ctr_helpers.study.reranking.methods import Method, alone, measure


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr(ads16, "RANDOM_DRAWS", 2)
    quick = {"embedder": "tfidf", "rating_folds": 2, "rating_model": "logistic"}
    return Study("06_llm_reranking", out=str(tmp_path), data=str(tmp_path), **quick)


@pytest.fixture
def raters():
    users, ads = demo_users(10)[["user_id", "interest"]], demo_ads().iloc[::4]
    rows = users.merge(ads, how="cross")
    chance = np.where(rows["interest"] == rows["category"], 1, 0.05) * (rows["user_id"] != "new0001")
    rows["liked"] = (np.random.default_rng(0).random(len(rows)) < chance).astype(int)
    return Ratings(rows[["user_id", "ad_id", "liked"]], users, ads)


def test_measures_agree_with_scikit_learn(build):
    recommender, random = build(ads=demo_ads().iloc[::6]), np.random.default_rng(0)
    liked = random.choice([0, 1, np.nan], (6, 24))
    people = [recommender.visit({}).terms | {"click": random.random(24)} for _ in liked]
    measured = measure(alone("click"), people, recommender, liked)
    for person, row in measured.iterrows():
        rated = ~np.isnan(liked[person])
        y, score = liked[person, rated], people[person]["click"][rated]
        assert row["AUC"] == pytest.approx(roc_auc_score(y, score))
        assert row["nDCG@5"] == pytest.approx(ndcg_score([y], [score], k=5))
        assert row["hit rate"] == y[score.argmax()]


def test_a_persons_own_ratings_never_reach_their_terms(study, raters, build):
    ratings, recommender = raters.ratings, build(ads=raters.ads)
    flipped = ratings.assign(liked=ratings["liked"] ^ (ratings["user_id"] == "new0003"))
    before = held_out_terms(study, raters, recommender)
    after = held_out_terms(study, replace(raters, ratings=flipped), recommender)
    np.testing.assert_equal(after[2], before[2])
    folds, method = raters.folds(2, study.params.seed), Method(Weights(exposure=20))
    own = next(fold for fold in folds if 2 in fold)
    lists = [measure(method, terms, recommender, folds=folds).iloc[own, :2] for terms in (before, after)]
    pd.testing.assert_frame_equal(*lists)
    for term in ("click", "feedback"):
        assert any((a[term] != b[term]).any() for a, b in zip(after, before, strict=True))


def test_a_planted_interest_is_found_and_one_sided_raters_are_counted(study, raters, tmp_path):
    assert load_ratings(study) is None
    (tmp_path / "ads16").mkdir()
    for name, table in vars(raters).items():
        table.to_csv(tmp_path / "ads16" / f"{name}.csv", index=False)
    test = RatingsTest(study, load_ratings(study))
    auc = test.accuracy().set_index("method")["AUC"]
    assert auc["text alone"] > 0.75 > 0.62 > max(auc["random"], auc["without relevance"])
    assert test.sample().loc[0, ["people", "liked nothing", "people scored"]].tolist() == [10, 1, 9]
    assert test.claims()[-1].verdict == "holds"


def test_cards_escape_ad_text(build):
    recommender = build(ads=pd.DataFrame({"ad_id": ["a"], "brand": ["<b>"], "text": ["<script>x</script>"]}))
    after = recommender.recommend({})
    page = Cards("<i>", after, after, recommender.pool.by_id)._repr_html_()
    assert "&lt;script&gt;" in page and not any(tag in page for tag in ("<script", "<b>", "<i>"))


def test_text_alone_beats_chance_on_ads16(real_data):
    data = Ratings.read(real_data / "ads16")
    recommender = Recommender(None, data.ads)
    people = [recommender.visit(user).terms for user in data.users.to_dict("records")]
    assert measure(alone("relevance"), people, recommender, data.liked())["AUC"].mean() > 0.62
