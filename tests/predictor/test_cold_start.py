"""New users, new ads known by their text, and lists."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ctr_helpers import InputError, fit_log, load_model
from ctr_helpers.data import demo_ads
from ctr_helpers.evaluation import auc

FAST = {"model": "hierarchical", "holdout": False}
WORDS = "amber brisk cedar delta ember fjord grove haven ivory jolly koala lemon maple noble ocean".split()  # noqa: SIM905


def test_history_is_the_default_and_new_users_are_calibrated_apart():
    rng = np.random.default_rng(0)
    day, is_new = rng.integers(6, size=24_000), rng.random(24_000) < 0.3
    regular = rng.integers(300, size=24_000)
    rate = np.where(is_new, 0.2, expit(rng.normal(-3, 0.8, 300))[regular])
    log = pd.DataFrame(
        {
            "date": np.datetime64("2025-03-03") + day,
            "user_id": np.where(is_new, 1000 + np.arange(24_000), regular),
            "slot": rng.integers(3, size=24_000),
            "click": rng.random(24_000) < rate,
        }
    )
    model, last = fit_log(log[day < 5], **FAST), day == 5
    for who in (last & is_new, last & ~is_new):
        assert model.predict(log[who]).mean() == pytest.approx(rate[who].mean(), rel=0.12)
    assert np.corrcoef(model.predict(log[last & ~is_new]), rate[last & ~is_new])[0, 1] > 0.6
    with pytest.warns(match="scored as new"):
        nameless = model.predict(log[last & is_new].drop(columns="user_id"))
    np.testing.assert_allclose(nameless, model.predict(log[last & is_new]))
    assert not fit_log(log[is_new], **FAST).past


def headline_tests(count, seed):
    """Three headlines a test. "free" lifts the odds; "today" only appears in tests that do well anyway."""
    rng = np.random.default_rng(seed)
    test, free = np.repeat(np.arange(count), 3), rng.random(3 * count) < 0.4
    today = test % 2 == 0
    texts = [
        " ".join([*rng.choice(WORDS, 6), *(["free"] if has_free else []), *(["today"] if has_today else [])])
        for has_free, has_today in zip(free, today, strict=True)
    ]
    rate = expit(-4 + 0.5 * free + rng.normal(0, 0.5, count)[test])
    return pd.DataFrame(
        {"test": test, "headline": texts, "impressions": 2000, "clicks": rng.binomial(2000, rate)}
    ), rate


def test_a_headline_never_shown_gets_its_own_calibrated_score(tmp_path):
    model = fit_log(headline_tests(200, 0)[0], group="test", embedder="tfidf", model="hierarchical")
    assert model.text_columns == model.columns == ["headline"]
    assert model.report.leaderboard.set_index("model")["within"]["Hierarchical"] > 0.53
    new, rate = headline_tests(200, 1)
    p, free = model.predict(new), new["headline"].str.contains("free")
    assert p[free].mean() / p[~free].mean() == pytest.approx(np.exp(0.5), rel=0.15)
    assert p.mean() == pytest.approx(rate.mean(), rel=0.12)
    model.save(tmp_path)
    np.testing.assert_allclose(load_model(tmp_path).predict(new), p)
    np.testing.assert_allclose(model.estimator.predict_proba(model.features(new))[:, 1], p, rtol=1e-5)
    assert 0 < model.predict({"headline": None})[0] < 1


def test_an_interest_meets_the_meaning_of_a_new_ad():
    rng, ads = np.random.default_rng(0), demo_ads()
    shown = ads.iloc[rng.integers(len(ads), size=8000)].reset_index(drop=True)
    interest = np.where(rng.random(8000) < 0.3, shown["category"], rng.choice(ads["category"], 8000))
    click = rng.random(8000) < np.where(interest == shown["category"], 0.5, 0.1)
    log = shown[["ad_id", "text"]].assign(interest=interest, click=click)
    is_new = shown["ad_id"].isin(ads["ad_id"][::3])
    with_text, without = (fit_log(log[~is_new], drop=drop, **FAST) for drop in ([], ["text"]))
    assert auc(click[is_new], with_text.predict(log[is_new])) > 0.66
    assert auc(click[is_new], without.predict(log[is_new])) < 0.55


def test_too_many_texts_are_refused_before_any_is_embedded(monkeypatch):
    monkeypatch.setattr("ctr_helpers.data.text.MOST_EMBEDDED", 100)
    with pytest.raises(InputError, match="--embedder tfidf"):
        fit_log(headline_tests(50, 0)[0], **FAST)


@pytest.mark.parametrize("features", ["profile", "all"])
def test_a_list_is_a_set(features):
    rng = np.random.default_rng(0)
    genres = [rng.choice(WORDS[:5], 3, replace=False) for _ in range(1500)]
    click = rng.random(1500) < [0.7 if own[0] == "amber" else 0.2 for own in genres]
    model = fit_log(
        pd.DataFrame({"genres": map("|".join, genres), "click": click}), features=features, **FAST
    )
    spellings = [
        "amber|brisk|cedar",
        "cedar|brisk|amber",
        ["brisk", "amber", "cedar", "amber"],
        "brisk|cedar|delta",
    ]
    p = model.predict([{"genres": own} for own in spellings])
    assert p[0] == p[1] == p[2] > p[3] + 0.05
