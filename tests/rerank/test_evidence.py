"""The evaluation of notebook 06, on made-up raters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score, roc_auc_score

from ctr_helpers.data import demo_ads, demo_users
from ctr_helpers.rerank import Recommender, Weights
from ctr_helpers.study import Study
from ctr_helpers.study.reranking import ads16, safeguards, upworthy
from ctr_helpers.study.reranking.ads16 import RatingsTest, held_out_terms, load_ratings
from ctr_helpers.study.reranking.ads16_data import Ratings
from ctr_helpers.study.reranking.cards import Cards
from ctr_helpers.study.reranking.examples import latency_finding
from ctr_helpers.study.reranking.methods import Method, alone, measure, terms_of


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
    people = [terms_of(recommender.visit({})) | {"click": random.random(24)} for _ in liked]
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
    assert [finding.verdict for finding in test.findings()][-1] == "holds"


def test_cards_escape_ad_text(build):
    recommender = build(ads=pd.DataFrame({"ad_id": ["a"], "brand": ["<b>"], "text": ["<script>x</script>"]}))
    after = recommender.recommend({})
    page = Cards("<i>", after, after, recommender.pool.by_id)._repr_html_()
    assert "&lt;script&gt;" in page and not any(tag in page for tag in ("<script", "<b>", "<i>"))


def test_text_alone_beats_chance_on_ads16(real_data):
    data = Ratings.read(real_data / "ads16")
    recommender = Recommender(None, data.ads)
    people = [terms_of(recommender.visit(user)) for user in data.users.to_dict("records")]
    assert measure(alone("relevance"), people, recommender, data.liked())["AUC"].mean() > 0.62


@pytest.mark.parametrize(("sign", "verdict"), [(1, "holds"), (-1, "not reproduced"), (0, "undecided")])
def test_planted_ratings_give_each_claim_its_sign_and_verdict(sign, verdict):
    noise, test = np.resize([-0.05, 0.05], 40), RatingsTest.__new__(RatingsTest)
    methods, others = {row[0] for row in ads16.GAINS}, {row[1] for row in ads16.GAINS}
    test.measured = {name: pd.DataFrame(0.5, range(40), ads16.METRICS) for name in methods | others}
    for name in methods:
        test.measured[name] = test.measured[name].add(0.1 * sign + noise, axis=0)
    findings = ads16.findings(test.gains(), "40 people", "MiniLM", "org/judge")
    assert [(finding.paper, finding.verdict) for finding in findings] == [("A", verdict), ("ours", verdict)]
    assert [check.value for finding in findings for check in finding.checks] == pytest.approx(
        [0.1 * sign] * 7
    )


def test_the_judge_scores_each_persons_own_five(raters, build):
    class Judge:
        def agreement(self, chats):
            return [1.0 + len(chat[-1]["content"]) for chat in chats]

    people = [{"ensemble": np.roll(np.arange(len(raters.ads)), person)} for person in range(10)]
    odds = ads16.judge_top_five(Judge(), raters, people, build(ads=raters.ads))
    for row, terms in zip(odds, people, strict=True):
        assert set(np.flatnonzero(row)) == set(np.argsort(terms["ensemble"])[-5:])


def headline_file(path, lift, tests=150):
    """Weekly tests from February 2014 on, in which the cheerful headline has `lift` times the click rate."""
    random, rows = np.random.default_rng(0), []
    for test in range(tests):
        rate, name = random.uniform(0.01, 0.04), f"{1391212800 + 86400 * test:08x}"
        for mood, factor in (("wonderful", lift), ("terrible", 1)):
            clicks = round(4000 * rate * factor) + (test % 2 if mood == "terrible" else 1 - test % 2)
            rows.append((name, "image", f"A {mood} day, number {test}", 4000, clicks))
    columns = ["clickability_test_id", "eyecatcher_id", "headline", "impressions", "clicks"]
    path.parent.mkdir(exist_ok=True)
    pd.DataFrame(rows, columns=columns).to_parquet(path)
    return path


@pytest.mark.parametrize(
    ("lift", "tone", "model"),
    [(2, "holds", "holds"), (0.5, "not reproduced", "holds"), (1, "undecided", "undecided")],
)
def test_planted_headline_tests_give_each_claim_its_sign_and_verdict(tmp_path, lift, tone, model):
    headline_file(tmp_path / "upworthy" / "exploratory.parquet", lift)
    study = Study(
        "06_llm_reranking", out=str(tmp_path), data=str(tmp_path), embedder="tfidf", headline_tests=True
    )
    table = upworthy.HeadlineTests(study, upworthy.load_headlines(study)).table()
    findings = upworthy.findings(table, "tfidf")
    assert [finding.verdict for finding in findings] == [tone, model]
    assert findings[0].checks[0].value == pytest.approx(100 * (lift - 1) / (lift + 1), abs=1)


def test_picks_are_measured_as_by_hand():
    rows = pd.DataFrame({"test": list("aaabb"), "contest": list("aaabb"), "impressions": 1000})
    rows["clicks"] = [10, 12, 50, 20, 60]
    measured = upworthy.measure_picks(rows, np.array([0, 1, 1, 1, 0]))  # a tie in a; the loser in b
    assert measured["clicks gained %"] == pytest.approx(100 * ((31 + 20) / (24 + 40) - 1))
    assert measured["clear pairs won %"] == pytest.approx(100 * (1 + 0.5 + 0) / 3)
    assert measured["best picked %"] == pytest.approx(25)


def test_later_headlines_and_doubtful_tests_are_not_trained_on(tmp_path):
    frame = pd.read_parquet(headline_file(tmp_path / "tests.parquet", 1, tests=11))
    frame.loc[0, "headline"] = frame["headline"].iloc[-1].upper()
    frame.loc[2:3, "clickability_test_id"] = f"{1380000000:08x}"  # September 2013
    frame.to_parquet(tmp_path / "tests.parquet")
    earlier, later = upworthy.split_by_time(upworthy.read_headlines(tmp_path / "tests.parquet"))
    assert (earlier["test"].nunique(), later["test"].nunique()) == (7, 2)
    assert earlier["time"].max() < later["time"].min()


@pytest.mark.parametrize(("ms", "verdict"), [(300, "holds"), (900, "not reproduced")])
def test_only_gemini_can_test_the_latency_claim(ms, verdict):
    cost = {"calls": 10, "ms a call": ms, "ms a call low": ms - 50, "ms a call high": ms + 50}
    assert latency_finding(cost | {"writer": "gemini: flash"}).verdict == verdict
    assert latency_finding(cost | {"writer": "openai: llama"}).verdict == "not testable"


def test_entailment_catches_what_the_rules_miss():
    rules, _ = safeguards.rewrite_errors(entailment=False, part="build")
    misses, alarms = safeguards.rewrite_errors(entailment=True, part="build")
    assert misses["errors"] <= 1 < rules["errors"] - 5 and alarms["rate"] < 0.2
