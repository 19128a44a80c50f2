import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ctr_helpers.data.encode import Encoded
from ctr_helpers.ensemble import AutoClassifier, auto, make_model
from ctr_helpers.ensemble.validation import folds
from ctr_helpers.evaluation import auc
from ctr_helpers.training import HierarchicalClassifier
from ctr_helpers.training.examples import Examples
from ctr_helpers.training.setting import Setting


def labels(y, codes=None):
    codes = np.zeros((len(y), 1), np.int32) if codes is None else codes[:, None]
    return Examples.of(Encoded(codes, np.zeros((len(y), 0))), y.astype(np.int8))


@pytest.mark.parametrize("kind", [HierarchicalClassifier, AutoClassifier])
def test_it_is_calibrated_on_the_latest_period_although_it_thins_the_non_clicks(kind):
    rng = np.random.default_rng(0)
    X, day = pd.DataFrame({"a": rng.integers(8, size=60_000)}), rng.integers(4, size=60_000)
    truth = expit(-4.5 + 0.3 * X.a + 0.3 * day).to_numpy()
    y = rng.random(60_000) < truth
    overall = kind().fit(X, y).predict_proba(X)[:, 1]
    np.testing.assert_allclose(
        pd.Series(overall).groupby(X.a).mean(), pd.Series(truth).groupby(X.a).mean(), rtol=0.2
    )
    assert overall.mean() == pytest.approx(y.mean(), rel=0.01)
    latest = kind().fit(X, y, periods=day).predict_proba(X)[:, 1]
    assert latest.mean() == pytest.approx(truth[day == 3].mean(), rel=0.06)


def test_thinning_keeps_every_click_and_the_total_weight(monkeypatch):
    monkeypatch.setattr("ctr_helpers.training.thinning.FEWEST_OTHERS", 100)
    thinned = auto._thinned(labels(np.arange(50_000) % 50 == 0), np.random.default_rng(0))
    assert (thinned.target.sum(), len(thinned) < 7000) == (1000, True)
    assert thinned.count.sum() == pytest.approx(50_000, rel=0.04)


def test_blend_weights_match_a_logistic_regression_and_are_never_negative():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(40_000, 3))
    y = rng.random(40_000) < expit(logits @ [0.8, 0.3, -0.5] - 1)
    expected = LogisticRegression(C=np.inf).fit(logits[:, :2], y).coef_[0]
    assert auto.blend_weights(logits, labels(y))[0] == pytest.approx([*expected, 0], abs=0.01)


def test_a_member_that_helps_only_known_users_or_not_at_all_is_dropped():
    rng = np.random.default_rng(0)
    logits = pd.DataFrame(rng.normal(size=(20_000, 4)), columns=["core", "helps", "memorises", "noise"])
    is_stranger = np.arange(20_000) % 2 == 0
    y = rng.random(20_000) < expit(logits["core"] + logits["helps"] / 2 + logits["memorises"] * ~is_stranger)
    logits["memorises"] *= np.where(is_stranger, np.where(y, -0.1, 0.1) * np.sign(logits["memorises"]), 1)
    assert list(auto.earned_weights(logits, labels(y.to_numpy()), is_stranger)) == ["core", "helps"]


def test_folds_hold_out_whole_groups_the_latest_period_and_repeated_rows():
    rng = np.random.default_rng(0)
    groups, periods, y = rng.integers(100, size=2000), rng.integers(10, size=2000), rng.integers(2, size=2000)
    parts = list(folds(labels(y), Setting(groups, periods), 5, 0))
    assert len(parts) == 5
    for train, valid, is_stranger in parts:
        assert periods[train].max() == 8 and set(np.flatnonzero(periods == 9)) <= set(valid)
        assert not set(groups[valid[is_stranger]]) & set(groups[train])
    twice = np.arange(2000) % 1000
    for train, valid, _ in folds(labels(y, twice), Setting(), 5, 0):
        assert not set(twice[train]) & set(twice[valid])


def test_trees_join_where_a_boundary_bends_and_a_network_is_tried_only_on_sparse_crosses():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((5000, 2)), columns=["a", "b"])
    y = rng.random(5000) < np.where((X.a > 0.42) == (X.b > 0.58), 0.95, 0.05)
    assert len(AutoClassifier(folds=2).fit(X, y).members_) > 1
    user, item = rng.integers(50, size=(2, 12_000))
    y = rng.random(12_000) < expit(rng.normal(0, 2, (50, 50))[user, item])
    sparse = HierarchicalClassifier().fit(pd.DataFrame({"user": user, "item": item}).astype(str), y)
    assert sparse.sparse_share_ > auto.SPARSE_SHARE > HierarchicalClassifier().fit(X, X.a > 0.5).sparse_share_


@pytest.mark.parametrize("name", ["logistic", "xgboost", "xgboost_rates", "deepfm", "ensemble"])
def test_refit_learns_from_the_validation_rows_too(name):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.integers(6, size=3000), "b": rng.integers(2, size=3000)})
    y = rng.random(3000) < np.where(X.a % 2, 0.8, 0.2)
    late = (X.a >= 4).to_numpy()
    valid = late | (np.arange(3000) % 5 == 0)
    small = {"hidden": [16], "embedding_dim": 8, "batch_size": 64, "learning_rate": 0.01, "max_epochs": 3}
    model = make_model(name, **small if name in ("deepfm", "ensemble") else {})
    model.fit(X[~valid], y[~valid], validation=(X[valid], y[valid]))
    before, after = (
        auc(y[late], fitted.predict_proba(X[late])[:, 1]) for fitted in (model, model.refit(X, y))
    )
    assert before < 0.6 < 0.75 < after


def test_with_few_clicks_the_core_stands_alone():
    model = AutoClassifier().fit(pd.DataFrame({"a": np.arange(50) % 3}), np.arange(50) < 4)
    assert list(model.members_) == ["hierarchical"]
