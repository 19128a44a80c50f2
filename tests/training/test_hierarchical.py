import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ctr_helpers.evaluation import auc
from ctr_helpers.training import HierarchicalClassifier
from ctr_helpers.training.effects import Effects, Term


def test_at_its_variance_a_term_is_a_ridge_logistic_regression():
    rng = np.random.default_rng(0)
    cell = rng.integers(40, size=6000)
    y = rng.random(6000) < expit(rng.normal(-1, 0.7, 40)[cell])
    effects, term = Effects(y, np.ones(6000), np.empty((6000, 0))), Term.over(cell)
    effects.sweep([term], 30)
    ridge = LogisticRegression(C=term.variance, tol=1e-9, max_iter=500).fit(np.eye(40)[cell], y)
    np.testing.assert_allclose(term.weights, ridge.coef_[0], atol=1e-3)


def test_it_learns_each_fields_spread_and_finds_a_planted_triple():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers([200, 200, 3, 3, 3], size=(30_000, 5)), columns=["strong", "noise", *"abc"])
    z = rng.normal(0, 0.8, 200)[X.strong] + rng.normal(0, 1, (3, 3, 3))[X.a, X.b, X.c]
    spreads = HierarchicalClassifier(numeric=[]).fit(X, rng.random(len(X)) < expit(z)).spreads()
    assert spreads["strong"] == pytest.approx(0.8, rel=0.15)
    assert spreads["noise"] < 0.06 and spreads["a × b × c"] > 0.3


def test_counts_are_fitted_as_their_impressions():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.integers(8, size=4000), "b": rng.integers(3, size=4000)})
    rows = X.assign(y=rng.random(4000) < expit(X.a / 4 - X.b))
    counts = rows.value_counts().reset_index()
    expected = HierarchicalClassifier().fit(X, rows["y"]).predict_proba(X)
    weighted = HierarchicalClassifier().fit(counts[["a", "b"]], counts["y"], counts["count"])
    np.testing.assert_allclose(weighted.predict_proba(X), expected, atol=2e-3)


def test_a_groups_level_is_not_credited_to_its_attributes():
    rng = np.random.default_rng(0)
    user, item = np.repeat(np.arange(400), 60), rng.integers(100, size=24_000)
    attributes = pd.DataFrame({"postcode": rng.integers(100, size=400)})
    X = attributes.iloc[user].assign(item=item).astype(str)
    y = rng.random(24_000) < expit(rng.normal(0, 1.2, 400)[user] + rng.normal(0, 0.7, 100)[item])
    known = user < 150

    def on_new_users(**groups):
        model = HierarchicalClassifier().fit(X[known], y[known], **groups)
        return auc(y[~known], model.predict_proba(X[~known])[:, 1])

    assert on_new_users(groups=user[known]) > on_new_users() + 0.02


def test_a_value_never_seen_gets_the_mean_rate_and_not_the_median():
    rng = np.random.default_rng(0)
    ad = rng.integers(200, size=60_000)
    y = rng.random(60_000) < expit(rng.normal(-3, 0.9, 200)[ad])
    model = HierarchicalClassifier().fit(pd.DataFrame({"ad": ad.astype(str)}), y)
    assert model.predict_proba(pd.DataFrame({"ad": ["new"]}))[0, 1] == pytest.approx(y.mean(), rel=0.1)
