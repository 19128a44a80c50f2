"""A saved model in use: quick scoring, drift, `evaluate` and the API."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from ctr_helpers import InputError, api, evaluate_log, fit_log
from ctr_helpers.cli import app
from ctr_helpers.data import demo_ads
from ctr_helpers.predictor import predict_file
from ctr_helpers.rerank.recommender import Recommender

ODD = [
    None,
    np.nan,
    "",
    " top ",
    "NULL",
    "TRUE",
    True,
    7,
    7.0,
    "7.0",
    "007",
    "7.000",
    "é",
    "a|b",
    ["pets", "food"],
]
CELLS = {
    "time": ["2025-03-12 08:00:00", "2025-03-05T23:59", "3 March 2025 10:00", "2025-04-01T01:00:00Z", None],
    "user_id": ["u000001", " u000002", "u000003", *ODD],
    "slot": ["top", "side", *ODD],
    "ad_id": ["ad001", "ad002", *ODD],
    "tags": ["pets|food", "food", *ODD],
    "visits": [3, 3.0, "3", 1000, None, "null", 2.5],
    "bid": [1.5, 3, "2.25", "1,234.5", "1e1", -4, 1e9, None, "NA", np.inf],
}


def slowly(model, rows):
    return model.estimator.predict_proba(model.features(rows))[:, 1]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.lists(
        st.fixed_dictionaries({name: st.sampled_from(own) for name, own in CELLS.items()}),
        min_size=1,
        max_size=3,
    )
)
def test_the_quick_encoder_agrees_with_the_full_one(rows, model, changes):
    records = [rows.iloc[0].to_dict() | change for change in changes]
    quick = model._quick.encode(model._cells(records), len(records))
    full = model.estimator.encoder_.transform(model.features(records))
    np.testing.assert_array_equal(quick.codes, full.codes)
    np.testing.assert_allclose(quick.numbers, full.numbers, atol=1e-6)


def test_a_dict_is_one_row(rows, model):
    np.testing.assert_allclose(model.predict(rows), slowly(model, rows))
    np.testing.assert_allclose(model.predict(rows.iloc[2999].to_dict()), slowly(model, rows[2999:]))
    with pytest.raises(InputError, match="a dict is one row"):
        model.predict(rows[:3].to_dict("list"))
    with pytest.raises(InputError, match="'bid' holds 'high' in row 2"):
        model.predict([rows.iloc[0].to_dict(), rows.iloc[0].to_dict() | {"bid": "high"}])


def test_predict_reports_drift_and_stale_history_and_explains_with_values(rows, model, tmp_path):
    def said(new, **options):
        new.to_csv(tmp_path / "new.csv", index=False)
        return str(predict_file(model, tmp_path / "new.csv", tmp_path / "p.csv", **options))

    assert "\n" not in said(rows[-300:])
    assert "Drift in bid: values are higher" in said(rows[-300:].assign(bid=rows["bid"] * 100))
    assert "Drift in bid: values are lower" in said(rows[-300:].assign(bid=rows["bid"] / 3))
    assert "up to 20 days after" in said(rows[-5:].assign(time="2025-04-01 10:00:00"), explain=True)
    first = pd.read_csv(tmp_path / "p.csv", dtype=str).iloc[0]
    assert first["value_1"] == pd.read_csv(tmp_path / "new.csv", dtype=str)[first["field_1"]][0]


def test_evaluate_gives_fits_report_on_later_rows(rows, model, tmp_path):
    last = rows["time"] >= "2025-03-12"
    earlier = fit_log(rows[~last], model="logistic", types={"tags": "list"}, holdout=False)
    report = evaluate_log(earlier, rows[last])
    board = report.leaderboard.set_index("model")
    assert board["AUC"]["Model"] == pytest.approx(
        roc_auc_score(rows["click"][last], earlier.predict(rows[last]))
    )
    pd.testing.assert_frame_equal(report.groups, model.report.groups, atol=2e-3)
    seen = rows[~last].groupby("ad_id")["click"].agg(["sum", "size"])
    rate = rows["click"][~last].mean()
    by_ad = rows["ad_id"][last].map((seen["sum"] + 1) / (seen["size"] + 1 / rate)).fillna(rate)
    assert board["AUC"]["Per-ad mean"] == pytest.approx(roc_auc_score(rows["click"][last], by_ad))
    assert not report.warnings
    upside_down = rows[last].assign(
        click=pd.Series(earlier.predict(rows[last])).rank(pct=True).to_numpy() < 0.15
    )
    assert "worse than a constant" in evaluate_log(earlier, upside_down).warnings[0]

    earlier.save(tmp_path / "m")
    rows.to_csv(tmp_path / "all.csv", index=False)
    printed = CliRunner().invoke(app, ["evaluate", str(tmp_path / "m"), str(tmp_path / "all.csv")]).output
    assert f"{sum(~last):,} are no later than the training log" in printed and "Terms" in printed
    with pytest.raises(InputError, match="no column 'click'"):
        evaluate_log(earlier, rows.drop(columns="click"))


def test_scoring_imports_no_network_or_plotting_library(rows, tmp_path):
    fit_log(rows[:600], holdout=False).save(tmp_path / "m")
    rows[:5].to_csv(tmp_path / "rows.csv", index=False)
    program = (
        "import sys; from ctr_helpers.cli import app;"
        "app('predict m rows.csv --out p.csv --explain'.split(), standalone_mode=False);"
        "print({'torch', 'shap', 'matplotlib', 'xgboost'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert printed.stdout.endswith("set()\n"), printed


@pytest.fixture(scope="module")
def client(model):
    recommender = Recommender(model, demo_ads(), embedder="tfidf")
    return TestClient(api.make_api(model, recommender), base_url="http://127.0.0.1")


def test_the_api_scores_recommends_and_documents_itself(rows, model, client):
    records = rows[:40].astype({"time": str}).fillna(0).to_dict("records")
    for some in (records[:1], records, []):
        assert client.post("/predict", json={"rows": some}).json()["p_click"] == pytest.approx(
            model.predict(some)
        )
    ads = client.post("/recommend", json={"user": {"interest": "pets"}, "context": {"slot": "top"}}).json()[
        "ads"
    ]
    assert [ad["rank"] for ad in ads] == [1, 2, 3, 4, 5]
    assert set(client.get("/openapi.json").json()["paths"]) == {"/predict", "/recommend"}
    without_ads = TestClient(api.make_api(model), base_url="http://localhost")
    assert "--ads" in without_ads.post("/recommend", json={"user": {}}).json()["detail"]


def test_the_api_refuses_clearly(rows, client):
    row = rows[:1].astype({"time": str}).fillna(0).to_dict("records")[0]
    cases = [
        ({"rows": [row, {"slot": "top"}]}, "lack the column(s)"),
        ({"rows": [row | {"bid": "high"}]}, "'bid' holds 'high' in row 1"),
        ({"rows": [row | {"time": "2025-13-45"}]}, "not a date"),
        ({"rows": [row | {"slot": {"a": 1}}]}, "rows.0.slot: not a valid cell"),
        ({"rows": [row | {"slot": "x" * 5001}]}, "5,000 characters"),
        ({"rows": [row] * 1001}, "at most 1000"),
        ({"row": []}, "rows: Field required"),
    ]
    for body, cause in cases:
        reply = client.post("/predict", json=body)
        assert reply.status_code == 422 and cause in reply.json()["detail"], reply.text
    json = {"content-type": "application/json"}
    for raw in (
        b"{",
        b'{"rows": [{"bid": NaN}]}',
        b"[" * 100_000,
        b"\xff",
        b'{"rows": [{"slot": "\\ud800"}]}',
    ):
        assert client.post("/predict", content=raw, headers=json).status_code in (400, 422)
    assert client.post("/predict", content=iter([b" " * 1_000_000] * 3), headers=json).status_code == 413
    assert (
        client.post("/predict", json={"rows": []}, headers={"host": "elsewhere.example"}).status_code == 400
    )
