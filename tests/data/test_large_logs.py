import numpy as np
import pytest

from ctr_helpers.data import Encoder, encode, random_split, simulate
from ctr_helpers.ensemble import make_model
from ctr_helpers.study.fit_task import fit_and_score
from ctr_helpers.training import scoring


@pytest.fixture(scope="module")
def task():
    log = simulate(1500)
    return log.features("history")[["slot", "ad_id", "user:impressions"]], log.y, random_split(log.y)


def test_lazy_codes_are_the_matrix(task, monkeypatch):
    X, _, (train, _, _) = task
    X = X.assign(ad_id=X["ad_id"].where(X.index % 7 > 0))
    encoder = Encoder.fit(X.iloc[train].astype({"ad_id": object}), min_count=3)
    expected = encoder.transform(X.iloc[train].astype({"ad_id": object}))
    monkeypatch.setattr(encode, "LAZY_ROWS", 0)
    monkeypatch.setattr(encode, "MANY_VALUES", 0)
    assert Encoder.fit(X, min_count=3, rows=train).to_json() == encoder.to_json()
    lazy = encoder.transform(X, train)
    assert isinstance(lazy.codes, encode.LazyCodes)
    np.testing.assert_array_equal(lazy.codes, expected.codes)
    np.testing.assert_array_equal(lazy[::-3].numbers, expected[::-3].numbers)
    np.testing.assert_array_equal(lazy.distinct()[1], expected.distinct()[1])


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("logistic", {}),
        ("xgboost", {"max_trees": 5}),
        ("deepfm", {"hidden": (8,), "max_epochs": 2, "merge_rows": False, "precision": "float32"}),
    ],
)
def test_the_path_for_large_logs_gives_the_same_scores(task, monkeypatch, model, settings):
    X, y, (train, valid, test) = task
    plain = make_model(model, **settings).fit(X.iloc[train], y[train], validation=(X.iloc[valid], y[valid]))
    expected = plain.predict_proba(X.iloc[test])[:, 1]
    monkeypatch.setattr(encode, "LAZY_ROWS", 0)
    monkeypatch.setattr(scoring, "SCORED_AT_ONCE", 128)
    np.testing.assert_allclose(
        fit_and_score(make_model(model, **settings), X, y, task[2])["test"], expected, 1e-5
    )
