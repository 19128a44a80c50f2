import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from ctr_helpers import InputError, fit_log, load_model
from ctr_helpers.cli import app
from ctr_helpers.data import delimited
from ctr_helpers.predictor import predict_file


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
    assert scores["field_1"][:50].tolist() == model.explain(rows[:50]).abs().idxmax(axis=1).tolist()
    with pytest.raises(InputError, match="log.csv: .* 'category'. Pass the ad table with --ads"):
        run("predict m log.csv --users users.csv --out p.csv")
    with pytest.raises(InputError, match="--drop seconds"):
        rows.assign(seconds=rows["liked"] * 3.5).to_csv("leaky.csv", index=False)
        run("fit leaky.csv --label liked --out m")
    assert load_model("m").fingerprint == model.fingerprint


def test_predict_streams_in_order_and_counts_unseen_values(rows, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 4096)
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
    model = fit_log(ratings, label="liked", users=users, ads=ads, model="logistic", holdout=False, rows=1500)
    assert (model.schema.ad, model.schema.columns["Most visited websites"].kind) == ("ad_id", "list")
