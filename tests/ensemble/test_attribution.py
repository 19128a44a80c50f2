import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import logit

from ctr_helpers.ensemble.attribution import Attribution
from ctr_helpers.ensemble.stacking_meta import tree_shap

RANDOM = np.random.default_rng(0)
X = RANDOM.random((600, 4))
Y = RANDOM.random(600) < 0.1 + 0.8 * X[:, 0] * X[:, 1]


@pytest.mark.parametrize("depth", [1, 3, 5])
def test_values_add_up_to_each_rows_logit(depth):
    params = {"objective": "binary:logistic", "max_depth": depth, "num_parallel_tree": 2}
    booster = xgboost.train(params, xgboost.DMatrix(X, Y), 20)
    values, base = tree_shap(booster, X)
    np.testing.assert_allclose(base + values.sum(1), logit(booster.inplace_predict(X)), atol=1e-4)


def test_values_are_shapleys_for_two_independent_fields():
    grid = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    rows, target = grid.repeat(50, 0), np.repeat([0.0, 1.0, 2.0, 7.0], 50)
    booster = xgboost.train({"max_depth": 2, "eta": 1, "lambda": 0}, xgboost.DMatrix(rows, target), 1)
    values, base = tree_shap(booster, grid[-1:])
    # At (1, 1): knowing nothing gives 2.5; the first field alone, 4.5; the second alone, 4; both, 7.
    assert base == pytest.approx(2.5)
    assert values[0] == pytest.approx([((4.5 - 2.5) + (7 - 4)) / 2, ((4 - 2.5) + (7 - 4.5)) / 2])


@pytest.fixture
def attribution():
    site = ["a"] * 50 + [None] * 30 + ["rare"] * 19 + ["rarer"]
    values = pd.DataFrame({"p(A)": [3.0] * 50 + [-1.0] * 50, "p(B)": -1.0, "price": 0.25, "site": -0.75})
    inputs = pd.DataFrame({"p(A)": 0.1, "p(B)": 0.2, "price": np.arange(100.0), "site": pd.Categorical(site)})
    by_fold = pd.DataFrame([[1, 1, 1.5, 0.5], [3, 0.5, 0.1, 0.4]], columns=values.columns)
    return Attribution(["p(A)", "p(B)"], inputs, values, by_fold, 0.5, None, None)


def test_rankings_leave_the_base_models_out(attribution):
    assert attribution.ranking == ["site", "price"]
    assert attribution.fold_ranks.to_dict("list") == {"price": [1, 2], "site": [2, 1]}


def test_shares(attribution):
    assert attribution.shares().to_numpy().tolist() == [
        ["p(A)", 0.5, 0.25, 0.75],
        ["p(B)", 0.25, 0.125, 0.25],
        ["raw features", 0.25, 0.125, 0.5],
    ]


def test_shares_by_value_name_no_rare_value(attribution):
    assert attribution.shares_by("site").to_numpy().tolist() == [
        ["site", "a", 50, 0.75, 0.25],
        ["site", "(missing)", 30, 0.5, 0.5],
        ["site", "(others)", 20, 0.5, 0.5],
    ]
    assert attribution.shares_by("price")["p(A)"].tolist() == pytest.approx([0.75, 0.75, 2 / 3, 0.5, 0.5])


def test_the_explanation_has_base_values_and_names_each_category(attribution):
    row = attribution.explanation[50]
    assert (row.base_values, row.values.tolist()) == (0.5, [-1, -1, 0.25, -0.75])
    assert dict(zip(row.feature_names, row.display_data, strict=True))["site"] == "(missing)"
    assert attribution.explanation[0].display_data[2:].tolist() == [0.0, "a"]
