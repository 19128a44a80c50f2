"""scikit-learn's contract, and inputs that could be misread without a word."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from ctr_helpers.ensemble import make_model
from ctr_helpers.errors import InputError
from ctr_helpers.evaluation import auc
from ctr_helpers.training import Estimator

SMALL = {"embedding_dim": 4, "hidden": (16,), "batch_size": 64, "learning_rate": 0.02, "averaging": 0.5}
SMALL |= {"max_epochs": 6, "precision": "float32"}
SETTINGS = {"dcn_v2": SMALL, "logistic": {}, "xgboost": {"depths": [2]}, "auto": {"folds": 2}}
SETTINGS["ensemble"] = SMALL | {"models": ["deepfm", "dcn_v2"]}
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "repeating rows changes which are held out to stop on",
    "check_methods_subset_invariance": "it allows 1e-7, and float32 products round differently by batch size",
    "check_methods_sample_order_invariance": "it allows 1e-9, for the same float32 products",
}

rng = np.random.default_rng(0)
ROWS = 2400
X = pd.DataFrame({"site": rng.choice(list("abc"), ROWS), "amount": rng.normal(size=ROWS)})
y = (rng.random(ROWS) < expit(3 * X.amount)).to_numpy().astype(int)
OLD, NEW = slice(0, 1800), slice(1800, None)


def build(name="dcn_v2", **changes):
    return make_model(name, **SETTINGS[name] | changes)


def held_out_auc(model, X, y=y):
    return auc(y[NEW], model.fit(X[OLD], y[OLD]).predict_proba(X[NEW])[:, 1])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["dcn_v2", "logistic"])
def test_check_estimator(name):
    check_estimator(build(name), expected_failed_checks=EXPECTED_FAILURES)


@pytest.mark.parametrize("name", SETTINGS)
def test_weights_count_as_impressions_and_any_two_labels_survive_saving(name, tmp_path):
    rows = pd.DataFrame({"slot": np.tile(["top", "top", "side", "side"], 100)})
    labels = np.tile(["clicked", "skipped"], 200)
    weights = np.tile([30, 70, 5, 95], 100)
    longer = {"max_epochs": 40, "patience": 40} if name in ("dcn_v2", "ensemble") else {}
    model = build(name, **longer).fit(rows, labels, weights, validation=(rows, labels, weights))
    model.save(tmp_path)
    for own in (model, Estimator.load(tmp_path), model.refit(rows, labels, weights)):
        assert own.classes_.tolist() == ["clicked", "skipped"]
        assert own.predict_proba(rows[1:3])[:, 0] == pytest.approx([0.3, 0.05], abs=0.06)
        assert own.predict(rows[:1]).tolist() == ["skipped"]


def test_rows_of_weight_zero_are_as_if_absent():
    kept = np.arange(ROWS) % 3 > 0
    masked = build().fit(X, np.where(kept, y, 7), sample_weight=kept)
    np.testing.assert_array_equal(masked.predict_proba(X), build().fit(X[kept], y[kept]).predict_proba(X))


def test_no_seed_gives_a_new_model_each_time():
    first, second = (build(random_state=None, max_epochs=1).fit(X, y).predict_proba(X) for _ in range(2))
    assert not np.allclose(first, second)


def test_floats_behind_a_column_transformer_stay_amounts():
    columns = ColumnTransformer([("scale", StandardScaler(), ["amount"])], remainder="passthrough")
    assert held_out_auc(make_pipeline(columns, build()), X) > 0.88


@pytest.mark.parametrize(
    "table",
    [
        X.to_numpy().astype(str),
        X.to_numpy().tolist(),
        X.astype(object).assign(amount=lambda X: X.amount.where(X.index % 50 > 0, None)),
        X.assign(amount=(X.amount * 1000).round()),
        X.assign(amount=(X.amount * 1000).astype(int)),
        X.assign(amount=(X.amount * 100).round().astype("Int64").where(X.index % 50 > 0)),
    ],
    ids=["text array", "lists", "objects with gaps", "whole floats", "integers", "nullable integers"],
)
def test_amounts_are_found_however_they_are_stored(table):
    assert held_out_auc(build("logistic"), table) > 0.88


def test_whole_number_codes_stay_categories():
    codes = pd.DataFrame({"brand": rng.integers(60, size=ROWS), "noise": rng.integers(40, size=ROWS)})
    clicks = rng.random(ROWS) < rng.choice([0.1, 0.8], 60)[codes.brand]
    model = build("logistic")
    assert held_out_auc(model, codes, clicks) > 0.8
    assert "brand" in model.encoder_.vocabularies


def test_an_array_needs_the_training_columns_even_after_loading(tmp_path):
    reordered = X[["amount", "site"]]
    for given in (reordered, reordered.to_numpy()):
        model = build("logistic").fit(given, y)
        model.save(tmp_path)
        for own in (model, Estimator.load(tmp_path)):
            np.testing.assert_array_equal(own.predict_proba(reordered.to_numpy()), own.predict_proba(given))
            with pytest.raises(InputError, match="X has 3 features"):
                own.predict_proba(reordered.reset_index().to_numpy())


@pytest.mark.parametrize("rate", [3.0, 100.0])
def test_divergence_is_an_error_and_leaves_no_model(rate):
    model = build(learning_rate=rate, max_epochs=1, batch_size=2086)
    with pytest.raises(InputError, match="Training diverged"):
        model.fit(X, y)
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sample_weight": (X, y)}, "validation=.* by name"),
        ({"sample_weight": -np.ones(ROWS)}, "not negative"),
        ({"validation": (X, y + 1)}, r"labels are \[1, 2\], not \[0, 1\]"),
        ({"y": np.where(y, 1, np.nan)}, "missing"),
    ],
)
def test_bad_arguments_are_clear_errors(arguments, message):
    with pytest.raises(InputError, match=message):
        build().fit(**{"X": X, "y": y} | arguments)
