"""What every model must do. A newly listed architecture is tested here with no change."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from ctr_helpers.ensemble import make_model
from ctr_helpers.errors import InputError
from ctr_helpers.evaluation import auc
from ctr_helpers.models import MODELS
from ctr_helpers.training import Estimator

NETWORKS = [*MODELS, *(f"{name}_tr" for name in MODELS)]
EVERY_MODEL = [*NETWORKS, "logistic", "xgboost", "xgboost_rates", "ensemble", "hierarchical", "auto"]
SMALL = {
    "embedding_dim": 8,
    "hidden": (16, 16),
    "batch_size": 256,
    "learning_rate": 0.02,
    "max_epochs": 8,
    "averaging": 0.5,
    "precision": "float32",
}


def planted(rows, seed):
    """Clicks depend on the parity of a + b, which no sum of one-field effects can express."""
    rng = np.random.default_rng(seed)
    a, b = rng.integers(4, size=(2, rows))
    X = pd.DataFrame(
        {
            "a": a,
            "b": [f"b{value}" for value in b],
            "noise": rng.integers(3, size=rows),
            "x": rng.random(rows),
        }
    )
    return X, (rng.random(rows) < np.where((a + b) % 2, 0.85, 0.15)).astype(int)


X, y = planted(1500, 0)
X_new, y_new = planted(600, 1)


def build(name, **settings):
    own = {"auto": {"folds": 2}, "hierarchical": {}, "logistic": {}, "xgboost": {}, "xgboost_rates": {}}.get(
        name, SMALL
    )
    return make_model(name, **own | settings)


@cache
def fitted(name):
    return build(name).fit(X, y)


@pytest.mark.parametrize("name", EVERY_MODEL)
class TestContract:
    def test_learns_the_planted_interaction_unless_it_is_linear(self, name):
        score = auc(y_new, fitted(name).predict_proba(X_new)[:, 1])
        assert score < 0.58 if name == "logistic" else score > 0.8

    def test_a_row_scores_the_same_alone_and_with_columns_reordered(self, name):
        together = fitted(name).predict_proba(X_new)
        np.testing.assert_allclose(together.sum(1), 1)
        alone = fitted(name).predict_proba(X_new.iloc[[7], ::-1])
        np.testing.assert_allclose(alone, together[[7]], atol=5e-3 if name == "auto" else 1e-5)
        assert fitted(name).predict_proba(X_new[:0]).shape == (0, 2)

    def test_unseen_and_missing_values_share_one_score(self, name):
        rows = pd.DataFrame({"a": [99, 98, None], "b": ["new", "other", None], "noise": 1, "x": [np.nan] * 3})
        p = fitted(name).predict_proba(rows)[:, 1]
        assert 0 < p[0] < 1
        assert p[0] == p[1] == p[2]

    def test_a_clone_with_the_same_seed_gives_the_same_output(self, name):
        np.testing.assert_array_equal(
            clone(fitted(name)).fit(X, y).predict_proba(X_new), fitted(name).predict_proba(X_new)
        )

    def test_a_reloaded_model_gives_the_same_output(self, name, tmp_path):
        fitted(name).save(tmp_path)
        np.testing.assert_array_equal(
            Estimator.load(tmp_path).predict_proba(X_new), fitted(name).predict_proba(X_new)
        )

    def test_cross_val_score(self, name):
        easy = np.where(np.arange(400) % 10 == 0, X.a[:400] >= 2, X.a[:400] < 2)
        model = build(name, batch_size=64, max_epochs=4) if name in [*NETWORKS, "ensemble"] else build(name)
        assert (
            cross_val_score(model, X[:400], easy, cv=2, scoring="roc_auc", error_score="raise").mean() > 0.7
        )

    def test_one_class_is_a_clear_error(self, name):
        with pytest.raises(InputError, match="only one class"):
            build(name).fit(X, np.zeros(len(X)))


@pytest.mark.parametrize("name", NETWORKS)
class TestNetworks:
    def test_a_last_batch_of_one(self, name):
        model = build(name, max_epochs=1, merge_rows=False).fit(X[:257], y[:257], validation=(X_new, y_new))
        assert np.isfinite(model.predict_proba(X_new)).all()

    def test_bf16_scores_do_not_tie(self, name):
        rows = pd.DataFrame(np.random.default_rng(0).integers(30, size=(1500, 4)))
        model = build(name, precision="bf16", max_epochs=1, learning_rate=0.002, hidden=(32, 32)).fit(rows, y)
        assert len(np.unique(model.predict_proba(rows)[:, 1])) > 0.97 * len(rows)

    def test_another_seed_gives_another_model(self, name):
        first, second = (build(name, max_epochs=1, random_state=seed).fit(X, y) for seed in (0, 1))
        assert not np.allclose(first.predict_proba(X_new), second.predict_proba(X_new))
