import numpy as np
import pandas as pd
import pytest
from tqdm import tqdm
from typer.testing import CliRunner

from ctr_helpers import InputError, fit_log, load_model
from ctr_helpers.cli import app
from ctr_helpers.data import delimited, read_table
from ctr_helpers.predictor import fitting, predict_file


def run(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False).output


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_fit_and_predict_with_tables(rows):
    rows = rows.rename(columns={"user_id": "person", "ad_id": "spot", "click": "liked"})
    rows[["person", "spot", "slot", "liked"]].to_csv("log.csv", index=False, sep=";")
    rows[["person", "interest"]].drop_duplicates().to_csv("users.csv", index=False)
    rows[["spot", "category"]].drop_duplicates().to_csv("ads.csv", index=False)
    tables = "--users users.csv --ads ads.csv"
    printed = run(
        f"fit log.csv --label liked --user person {tables} --out m --model logistic --type slot=categorical"
    )
    assert all(word in printed for word in ("categorical", "stratified", "Leaderboard", "new users", "Saved"))
    run(f"predict m log.csv {tables} --out p.csv --keep person --explain")
    scores, model = pd.read_csv("p.csv"), load_model("m")
    assert scores["person"].tolist() == rows["person"].tolist()
    np.testing.assert_allclose(scores["p_click"], model.predict(rows))
    assert scores["field_1"][:50].tolist() == model.contributions(rows[:50]).abs().idxmax(axis=1).tolist()
    with pytest.raises(InputError, match="log.csv: .* 'category'. Pass the ad table with --ads"):
        run("predict m log.csv --users users.csv --out p.csv")
    with pytest.raises(InputError, match="--drop seconds"):
        rows.assign(seconds=rows["liked"] * 3.5).to_csv("leaky.csv", index=False)
        run("fit leaky.csv --label liked --out m")
    assert load_model("m").fingerprint == model.fingerprint


QUICK = {"model": "logistic", "holdout": False}


def scored(model, rows, **tables):
    rows.to_csv("rows.csv", index=False)
    predict_file(model, "rows.csv", "p.csv", **tables)
    return pd.read_csv("p.csv")["p_click"]


def test_scoring_mirrors_the_names_that_the_join_chose(rows):
    log = rows[["ad_id", "click"]].assign(category=rows["interest"], ad_category=rows["slot"])
    ads = rows[["ad_id", "category"]].drop_duplicates()
    model = fit_log(log, ads=ads, **QUICK)
    model.save("m")
    expected = model.predict(log.assign(ad_ad_category=rows["category"]))
    assert "ad_ad_category" in model.columns
    np.testing.assert_allclose(scored(load_model("m"), log, ads=ads), expected)
    for name in ("category", "ad_category"):
        with pytest.raises(InputError, match=rf"lack the column\(s\) '{name}'\.$"):
            scored(model, log.drop(columns=name), ads=ads)


def test_a_table_stands_in_for_a_log_column_only_if_the_fit_found_them_equal(rows):
    log, ads = rows[["ad_id", "category", "click"]], rows[["ad_id", "category"]].drop_duplicates()
    model = fit_log(log, ads=ads, **QUICK)
    np.testing.assert_allclose(scored(model, log[["ad_id"]], ads=ads), model.predict(log))
    for at_fit in (None, ads.assign(category=ads["category"].where(ads["category"] != "food"))):
        with pytest.raises(InputError, match="lack the column.* 'category'"):
            scored(fit_log(log, ads=at_fit, **QUICK), log[["ad_id"]], ads=ads)


def test_read_table_scores_as_predict_does(rows):
    log = rows[["click"]].assign(
        country=np.where(rows["slot"] == rows["slot"][0], "NA", "None"), x=rows["bid"]
    )
    model = fit_log(log, **QUICK)
    np.testing.assert_allclose(scored(model, log), model.predict(read_table("rows.csv")))


def test_the_command_shows_progress(rows, monkeypatch):
    asked = []
    monkeypatch.setattr(fitting, "_fit_with_bars", lambda *job: asked.append(job) or fitting.fit_on_all(*job))
    rows[["slot", "click"]].to_csv("log.csv", index=False)
    run("fit log.csv --out m --model logistic")
    assert len(asked) == 2


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("deepfm", {"max_epochs": 1}),
        ("ensemble", {"models": ["deepfm", "dcn_v2"], "max_epochs": 1}),
    ],
)
def test_progress_bars_leave_no_trace_in_the_model(rows, monkeypatch, name, settings):
    shown = []
    monkeypatch.setattr(
        "ctr_helpers.training.loop.tqdm",
        lambda *job, disable, **_: shown.append(not disable) or tqdm(*job, disable=True),
    )
    options = {"features": "slot,category", "model": name, "settings": settings, "holdout": False}
    loud = fit_log(rows[:600], progress=True, **options)
    assert set(shown) == {True}
    assert loud.fingerprint == fit_log(rows[:600], **options).fingerprint


def test_predict_streams_in_order_and_counts_unseen_values(rows, monkeypatch):
    monkeypatch.setattr(delimited, "LONGEST_ROW", 4096)
    model = fit_log(rows, features="slot,device_type,bid", model="logistic", holdout=False)
    new = rows[:400].assign(
        slot=np.where(np.arange(400) % 4, rows["slot"][:400], "popup"), note=["=1+1", "07.0"] * 200
    )
    new.drop(columns="click").to_csv("new.csv.gz", index=False)
    summary = predict_file(model, "new.csv.gz", "p.csv", keep=["note"])
    scores = pd.read_csv("p.csv", dtype={"note": str})
    np.testing.assert_allclose(scores["p_click"], model.predict(new))
    assert scores["note"][:2].tolist() == ["'=1+1", "07.0"]
    assert (summary.rows, summary.unseen_share) == (400, 0.125)
    assert "slot 25.0%" in str(summary)

    new.astype({"bid": str}).assign(bid=["1.5"] * 399 + ["high"]).to_csv("bad.csv", index=False)
    with pytest.raises(InputError, match="bad.csv: column 'bid' holds 'high' in row 400"):
        predict_file(model, "bad.csv", "p.csv")
    assert pd.read_csv("p.csv", dtype={"note": str}).equals(scores)
    with pytest.raises(InputError, match="would change the input"):
        predict_file(model, "bad.csv", "bad.csv")


def test_real_files(real_data):
    model = fit_log(
        real_data / "messy/avazu_datetime_hour.csv", model="logistic", features="history", holdout=False
    )
    unlabelled = real_data / "messy/avazu_unlabelled.csv"
    assert predict_file(model, unlabelled, "p.csv").rows == len(pd.read_csv(unlabelled))
    np.testing.assert_allclose(
        pd.read_csv("p.csv")["p_click"], model.predict(pd.read_csv(unlabelled, dtype=str))
    )
    ratings, users, ads = (real_data / f"ads16/{name}.csv" for name in ("ratings", "users", "ads"))
    model = fit_log(ratings, label="liked", users=users, ads=ads, rows=1500, embedder="tfidf", **QUICK)
    assert (model.schema.ad, model.schema.columns["Most visited websites"].kind) == ("ad_id", "list")
