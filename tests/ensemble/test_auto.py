import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ctr_helpers.data.encode import Encoded
from ctr_helpers.ensemble import AutoClassifier, auto, make_model
from ctr_helpers.errors import InputError
from ctr_helpers.evaluation import auc
from ctr_helpers.training import LinearClassifier, RateTreeClassifier
from ctr_helpers.training.examples import Examples


class Quick(AutoClassifier):
    def candidates(self, seed):
        return {"logistic": LinearClassifier(), "trees": RateTreeClassifier(depths=[2], random_state=seed)}


def drifting(rows, seed):
    """The odds of a click rise on each of four days."""
    rng = np.random.default_rng(seed)
    X, day = pd.DataFrame({"a": rng.integers(8, size=rows)}), rng.integers(4, size=rows)
    truth = expit(-4.5 + 0.3 * X.a + 0.3 * day).to_numpy()
    return X, rng.random(rows) < truth, day, truth


def test_it_is_calibrated_although_it_thins_the_non_clicks(monkeypatch):
    monkeypatch.setattr(auto, "FEWEST_ROWS", 100)
    X, y, day, truth = drifting(60_000, 0)
    overall = Quick(folds=2).fit(X, y).predict_proba(X)[:, 1]
    np.testing.assert_allclose(
        pd.Series(overall).groupby(X.a).mean(), pd.Series(truth).groupby(X.a).mean(), rtol=0.2
    )
    assert overall.mean() == pytest.approx(y.mean(), rel=0.01)
    latest = Quick(folds=2).fit(X, y, periods=day).predict_proba(X)[:, 1]
    assert latest.mean() == pytest.approx(truth[day == 3].mean(), rel=0.06)
    assert latest.mean() > 1.3 * overall.mean()


def test_thinning_keeps_every_click_and_the_total_weight(monkeypatch):
    monkeypatch.setattr(auto, "FEWEST_ROWS", 100)
    y = (np.arange(50_000) % 50 == 0).astype(np.int8)
    examples = Examples.of(Encoded(np.zeros((len(y), 1), np.int32), np.zeros((len(y), 0))), y)
    thinned = auto._thinned(examples, np.arange(len(y)), np.random.default_rng(0))
    assert (thinned.target.sum(), len(thinned) < 7000) == (1000, True)
    assert thinned.count.sum() == pytest.approx(len(y), rel=0.04)


def test_blend_weights_match_a_logistic_regression_and_are_never_negative():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(40_000, 3))
    y = rng.random(40_000) < expit(logits @ [0.8, 0.3, -0.5] - 1)
    expected = LogisticRegression(C=np.inf).fit(logits[:, :2], y).coef_[0]
    assert auto.blend_weights(logits, y) == pytest.approx([*expected, 0], abs=0.01)


def test_members_are_weighted_on_rows_that_they_did_not_train_on():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"id": rng.integers(1500, size=4000)}), rng.integers(2, size=4000)
    model = Quick(folds=3).fit(X, y)
    unseen = model._fit_folds(Examples.of(model.encoder_.transform(X), y))
    assert auc(y, model.members_["logistic 1"].logits(model.encoder_.transform(X))) > 0.65  # it memorises
    assert all(auc(y, column) < 0.54 for column in unseen.T)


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


def test_too_few_clicks_is_a_clear_error():
    with pytest.raises(InputError, match="auto needs at least 10"):
        AutoClassifier().fit(pd.DataFrame({"a": range(50)}), np.arange(50) < 4)
