import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from ctr_helpers import InputError, fit_log, read_log
from ctr_helpers.predictor import fitting
from ctr_helpers.predictor.explain import shap_values


def test_the_report_is_of_a_model_that_never_saw_the_last_day(rows, model):
    last = rows["time"] >= "2025-03-12"
    earlier = fit_log(
        rows[~last], model="logistic", features="history", types={"tags": "list"}, holdout=False
    )
    p, report = earlier.predict(rows[last]), model.report
    board = report.leaderboard.set_index("model")
    assert f"the latest {last.sum()} rows" in report.held_out
    assert board["AUC"]["Logistic regression"] == pytest.approx(
        roc_auc_score(rows["click"][last], p), abs=1e-3
    )
    groups = report.groups.set_index("group")
    assert groups["ratio"]["all"] == pytest.approx(p.sum() / rows["click"][last].sum(), abs=1e-3)
    assert groups["rows"]["new users"] == (~rows["user_id"][last].isin(rows["user_id"][~last])).sum()
    assert groups["rows"]["new users"] + groups["rows"]["known users"] == last.sum()


def test_without_a_time_the_holdout_is_stratified_and_the_saved_model_has_all_rows(rows, monkeypatch):
    sizes, fit = [], fitting.fit_on_all
    monkeypatch.setattr(fitting, "fit_on_all", lambda *given: sizes.append(len(given[2])) or fit(*given))
    report = fit_log(rows, drop=["time", "user_id"], model="xgboost", settings={"max_trees": 10}).report
    assert "stratified" in report.held_out
    assert set(report.leaderboard["model"]) == {"XGBoost", "Logistic regression", "Per-ad mean", "Constant"}
    assert sizes == pytest.approx([2400, 2400, 3000], abs=5)


def test_auto_is_reported_beside_each_kind_of_member(rows):
    board = fit_log(rows[::4], features="slot,device_type", settings={"folds": 2}).report.leaderboard
    assert {"Auto", "Logistic regression", "member: hierarchical"} < set(board["model"])
    assert (board["AUC low"] <= board["AUC"]).all() and board["AUC"].is_monotonic_decreasing


def test_a_list_item_is_learned_and_found_important():
    random = np.random.default_rng(0)
    tags = [
        random.choice([f"t{i}" for i in range(25)], random.integers(2, 9), replace=False) for _ in range(2500)
    ]
    click = random.random(2500) < [0.6 if "t7" in own else 0.1 for own in tags]
    log = pd.DataFrame(
        {"site": random.choice(list("abc"), 2500), "tags": map(";".join, tags), "click": click}
    )
    model = fit_log(log, model="logistic")
    assert model.report.importance["column"][0] == "tags"
    p = model.predict(pd.DataFrame({"site": "a", "tags": [["t1", "t7", "new"], "t1;t8;new"]}))
    assert p == pytest.approx([0.6, 0.1], abs=0.12)


def test_saved_counts_give_the_training_features(rows, model):
    expected = read_log(rows, types={"tags": "list"}).features("history", calendar=False)
    pd.testing.assert_frame_equal(
        model.features(rows)[expected.columns].astype(object), expected.astype(object)
    )


def test_scores_do_not_depend_on_spelling_order_or_company(rows, model):
    some = rows.tail(40)
    p = model.predict(some)
    respelt = some.drop(columns="click").astype(str).iloc[::-1, ::-1].rename(columns=str.upper)
    np.testing.assert_allclose(model.predict(respelt)[::-1], p)
    np.testing.assert_allclose(model.predict(some.iloc[[7]]), p[7])
    assert model.predict(some[:0]).shape == (0,)
    assert 0 < model.predict(pd.DataFrame([dict.fromkeys(model.columns)]))[0] < 1
    with pytest.raises(InputError, match="lack the column.* 'slot'"):
        model.predict(some.drop(columns="slot"))


def test_typical_rows_follow_the_training_shares(rows, model):
    typical = model.typical(["slot"]).set_index("slot")["weight"]
    assert typical.to_dict() == pytest.approx(rows["slot"].value_counts(normalize=True).to_dict(), abs=0.04)
    assert pd.to_datetime(model.typical(["time"])["time"]).min() > rows["time"].max()


def test_an_explanation_adds_up_and_shows_each_raw_value(rows, model):
    some = rows.tail(20)
    explanation = model.explain(some)
    assert set(explanation.feature_names) == set(model.columns)
    total = explanation.base_values + explanation.values.sum(axis=1)
    np.testing.assert_allclose(total, logit(model.predict(some)), atol=1e-6)
    assert explanation[:, "slot"].display_data.tolist() == some["slot"].tolist()
    assert explanation[:, "bid"].data.tolist() == some["bid"].tolist()


def test_shap_values_match_the_definition(rows):
    columns = ["slot", "device_type", "category"]
    model = fit_log(rows, features=columns, model="xgboost", settings={"depths": [4]}, holdout=False)
    X, background = model.features(rows[:5]).astype(str), model.features(rows[5:8]).astype(str)

    def worth(row, own):
        return model.estimator.decision_function(background.assign(**row[own])).mean()

    def exact(row, name):
        a, b = (other for other in columns if other != name)
        coalitions = [([], 1 / 3), ([a], 1 / 6), ([b], 1 / 6), ([a, b], 1 / 3)]
        return sum(weight * (worth(row, [*own, name]) - worth(row, own)) for own, weight in coalitions)

    expected = [[exact(row, name) for name in columns] for _, row in X.iterrows()]
    values = shap_values(model.estimator, model.fields, X, pd.concat([background] * 200))
    assert np.abs(expected).max() > 0.2
    np.testing.assert_allclose(values[columns], expected, atol=0.03)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda rows: rows.assign(click=0), {}, "0 of 3,000 rows are with a click"),
        (lambda rows: rows.assign(paid=rows["click"] * 2.5), {}, "--drop paid"),
        (lambda rows: rows.drop(columns="time"), {"features": "history"}, "need a time column"),
        (lambda rows: rows, {"features": "frozen"}, "no frozen-start set"),
        (lambda rows: rows[["click"]], {}, "no column is left"),
        (
            lambda rows: rows.assign(**{f"x{i}": rows.index // i for i in range(2, 70)}),
            {"model": "ensemble"},
            "64",
        ),
        (lambda rows: rows, {"model": "dcn"}, "Unknown model"),
        (lambda rows: rows, {"lable": "click"}, "Did you mean 'label'"),
    ],
)
def test_what_cannot_be_fitted(rows, change, options, cause):
    with pytest.raises(InputError, match=cause):
        fit_log(change(rows), **options)
