"""Logs that mislead a model. The files in faults/ are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ctr_helpers import InputError, fit_log, load_model, read_log
from ctr_helpers.data import InputWarning, check_leaks, simulate_rows
from ctr_helpers.data.repeats import without_copies

FAULTS = Path(__file__).with_name("faults")
FAST = {"model": "hierarchical"}
pytestmark = pytest.mark.filterwarnings("ignore:the model")


def own_row(model):
    return model.report.leaderboard.set_index("model").loc["Hierarchical"]


def saved_text(model, folder):
    model.save(folder)
    return "".join(file.read_bytes().decode("latin-1") for file in folder.rglob("*.*"))


def test_noise_exported_twice_is_noise():
    with pytest.warns(InputWarning) as said:
        model = fit_log(FAULTS / "noise_twice.csv.gz", **FAST)
    assert "3,000 of 6,000 rows repeat" in str(said[0].message)
    assert own_row(model)["AUC low"] < 0.5 < own_row(model)["AUC high"]
    assert "than a constant" in model.report.warnings[0] and "than a constant" in str(said[1].message)


def test_a_log_exported_twice_gives_the_model_of_the_log_taken_once():
    twice = pd.read_csv(FAULTS / "timed_twice.csv.gz")
    with pytest.warns(InputWarning, match="3,000 of 6,000"):
        model = fit_log(twice, holdout=False, **FAST)
    once = fit_log(twice.drop_duplicates(), holdout=False, **FAST)
    np.testing.assert_allclose(model.predict(twice), once.predict(twice))


def test_copies_are_told_from_impressions_that_look_alike(rows):
    coarse = rows[["slot", "device_type", "category", "click"]]
    assert len(without_copies(read_log(coarse))) == len(rows)
    assert len(without_copies(read_log(pd.concat([coarse] * 3)))) == len(rows)
    overlapping = pd.concat([rows, rows[-600:]]).assign(row_id=lambda frame: np.arange(len(frame)))
    assert len(without_copies(read_log(overlapping))) == len(rows)
    certain = coarse.assign(click=coarse["slot"] == "top")
    assert len(without_copies(read_log(certain))) == len(rows)


def test_a_leak_that_misses_some_clicks_is_stopped():
    with pytest.raises(InputError, match="'dwell_seconds'.*likely leak"):
        fit_log(FAULTS / "dwell_leak.csv.gz")


@pytest.mark.parametrize("share", [0.6, 0.1])
@pytest.mark.parametrize("kind", ["amount", "gaps", "word"])
def test_whatever_follows_only_a_click_is_a_leak(rows, share, kind):
    random = np.random.default_rng(0)
    follows = (rows["click"] == 1) & (random.random(len(rows)) < share)
    values = random.lognormal(size=len(rows))
    after = {
        "amount": values * follows,
        "gaps": np.where(follows, values, np.nan),
        "word": np.where(follows, "y", "n"),
    }
    with pytest.raises(InputError, match="--drop after"):
        check_leaks(read_log(rows.assign(after=after[kind])))


def test_a_strong_feature_is_no_leak(rows):
    random = np.random.default_rng(0)
    check_leaks(read_log(rows.assign(intent=rows["click"] * 1.5 + random.normal(size=len(rows)))))


def test_a_user_who_always_clicks_is_no_leak(rows):
    is_fan = rows["user_id"].isin(rows["user_id"].value_counts().index[:3])
    check_leaks(read_log(rows.assign(click=rows["click"] | is_fan, club=np.where(is_fan, "fans", "none"))))


def test_a_report_with_one_row_for_each_slot():
    totals = (
        pd.read_csv(FAULTS / "counts_report.csv").groupby(["slot"], as_index=False).sum(numeric_only=True)
    )
    rates = totals["Clicks"] / totals["Impressions"]
    np.testing.assert_allclose(fit_log(totals).predict(totals), rates, atol=0.002)


def test_no_person_reaches_the_folder(tmp_path):
    log = pd.read_csv(FAULTS / "emails_with_gaps.csv")
    model = fit_log(log, **FAST)
    assert "user:click_lift" in model.fields and not {"email", "ip"} & set(model.columns)
    saved = saved_text(model, tmp_path)
    assert not any(value in saved for name in ("email", "ip", "user_id") for value in log[name].dropna())
    strangers = log.assign(user_id="nobody")
    assert not np.allclose(load_model(tmp_path).predict(log), load_model(tmp_path).predict(strangers))


def test_identifiers_are_found_by_name_by_value_and_by_their_user(rows):
    number = pd.factorize(rows["user_id"])[0]
    people = {
        "contact": [f"p{n % 30}@example.com" for n in number],
        "source": [f"10.0.{n % 25}.7" for n in number],
        "Phone Number": 4_000_000_000 + number % 500 * 7,
        "token": [f"t{n}x{row % 2}" if n % 3 else None for row, n in enumerate(number)],
    }
    harmless = {
        "phone_model": [f"m{n % 40}" for n in number],
        "app_version": [f"1.2.{n % 9}.0" for n in number],
    }
    assert set(read_log(rows.assign(**people, **harmless)).schema.identifiers) == {"user_id", *people}
    assert "contact" in read_log(rows.drop(columns="user_id").assign(**people)).schema.identifiers


def test_too_little_evidence_gives_no_auc_or_no_interval():
    report = fit_log(FAULTS / "one_user_holdout.csv", **FAST).report
    assert report.leaderboard["AUC"].isna().all() and report.groups["AUC"].isna().all()
    assert "under 10 clicks" in report.held_out
    report = fit_log(simulate_rows(1500)[["time", "slot", "click"]].assign(user_id="ann"), **FAST).report
    assert report.leaderboard["AUC"].notna().all() and report.leaderboard["AUC low"].isna().all()
    assert "too few users" in report.held_out
    board = fit_log(FAULTS / "auc_above_one.csv", **FAST).report.leaderboard
    assert board["AUC"].max() > 0.97 and not (board["AUC high"] > 1).any()


def test_whole_numbers_may_be_codes():
    declared = fit_log(FAULTS / "brand_codes.csv", types={"brand": "categorical"}, **FAST)
    inferred = own_row(fit_log(FAULTS / "brand_codes.csv", **FAST))["AUC"]
    assert inferred == pytest.approx(own_row(declared)["AUC"], abs=0.015) and inferred > 0.78


@pytest.mark.parametrize("name", ["auto", "logistic", "xgboost", "xgboost_rates", "dnn"])
def test_a_report_of_counts_gives_click_rates(name):
    settings = (
        {"hidden": [8, 8], "embedding_dim": 4, "learning_rate": 0.02, "batch_size": 512, "max_epochs": 3}
        if name == "dnn"
        else {}
    )
    model = fit_log(FAULTS / "counts_report.csv", label="Clicks", model=name, settings=settings)
    report = pd.read_csv(FAULTS / "counts_report.csv")
    rates = pd.Series(model.predict(report)).groupby(report["slot"]).mean()
    assert rates.to_dict() == pytest.approx({"top": 0.08, "side": 0.02}, abs=0.008)
    assert model.report.groups["rows"][0] > 3000


def test_an_export_with_totals_thousands_and_results():
    report = pd.read_csv(FAULTS / "counts_report.csv").assign(
        Impressions=lambda rows: rows["Impressions"] * 10
    )
    totals = report[["Impressions", "Clicks"]].sum()
    export = pd.concat([report, pd.DataFrame([{"ad_id": "Total", **totals}])], ignore_index=True)
    export = export.assign(
        CTR=export["Clicks"] / export["Impressions"], Impressions=export["Impressions"].map("{:,}".format)
    )
    with pytest.warns(InputWarning, match="total all the others"):
        log = read_log(export)
    assert (log.weight.sum(), log.weight @ log.y) == tuple(totals)
    assert log.schema.columns["CTR"].kind == "ignore"
    with pytest.raises(InputError, match="--drop billed"):
        fit_log(report.assign(billed=report["Clicks"] * 0.37))


def test_counts_of_only_0_and_1_are_never_taken_for_impressions():
    report = pd.read_csv(FAULTS / "counts_report.csv")
    rare = report.assign(Clicks=report["Clicks"] % 2)
    assert read_log(rare).weight.sum() == report["Impressions"].sum()
    with pytest.raises(InputError, match="--impressions"):
        read_log(rare.rename(columns={"Clicks": "click"}))
    with pytest.raises(InputError, match="--impressions"):
        read_log(report.rename(columns={"Impressions": "shown"}))
    for bad, cause in ((10_000, "more than"), (-1, "whole number"), (1.5, "whole number")):
        with pytest.raises(InputError, match=f"row 1, .*{cause}"):
            read_log(report.assign(Clicks=[bad, *report["Clicks"][1:]]))
