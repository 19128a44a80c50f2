from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ctr_helpers.data import simulate_rows, time_split
from ctr_helpers.report.claims import FAILS, HOLDS
from ctr_helpers.study import Study, beyond, paper_a, start
from ctr_helpers.study.candidates import candidate_rows
from ctr_helpers.study.comparisons import by_cold_start_group
from ctr_helpers.study.fitting import fit_models, prepare, search_rows
from ctr_helpers.study.settings import model_settings


def test_the_search_sees_the_test_rows_of_neither_split_and_its_choice_is_used(tmp_path):
    study = Study("02", rows=1500, search="tpe", trials=2, max_epochs=1, out=str(tmp_path))
    log = study.log("simulated")
    X, y, split = search_rows(study, log)
    tested = np.union1d(prepare(study, log)[1].test, time_split(log).test)
    assert not np.isin(np.append(split.train, split.valid), tested).any()
    assert set(model_settings(study, "simulated", "deepfm", (X, y, split))["hidden"]) <= {64, 128, 256, 400}


def test_candidates_vary_only_the_fields_that_describe_the_ad():
    rng = np.random.default_rng(0)
    ads = rng.integers(8, size=2000)
    X = pd.DataFrame({"brand": ads // 2, "device": rng.choice(["phone", "tv"], 2000, p=[0.8, 0.2])}).astype(
        "category"
    )
    pool = candidate_rows(X, ads)
    assert (sorted(pool.brand), set(pool.device)) == ([0, 1, 2, 3], {"phone"})


def test_cold_start_groups_are_scored_on_their_own_rows(tmp_path):
    study = Study("04", rows=3000, out=str(tmp_path))
    (contest,) = fit_models(study, ["logistic"], by_time=True)
    sizes, groups = by_cold_start_group([contest])
    log, split = contest.log, contest.split
    known = set(log.frame.user_id.iloc[split.seen])
    new = np.array([user not in known for user in log.frame.user_id.iloc[split.test]])
    assert sizes.set_index("group").rows["new users"] == new.sum()
    np.testing.assert_array_equal(
        groups[1].test["Logistic regression"], contest.test["Logistic regression"][:, new]
    )
    np.testing.assert_array_equal(groups[1].y, contest.y[new])


def test_the_published_gains_are_recomputed():
    tables = paper_a.published()["paper_a"]["results"]
    avazu, digix = (
        paper_a._gains_follow(
            name, table | {"models": {paper_a.model_title(m): row for m, row in table["models"].items()}}
        )
        for name, table in tables.items()
    )
    assert (avazu.verdict, digix.verdict, digix.ours) == (HOLDS, FAILS, "FiBiNET-TR 1.49%")


@pytest.fixture
def custom(tmp_path):
    rows = simulate_rows(1500).drop(columns=["time", "user_id"]).rename(columns={"click": "geklickt"})
    rows.to_csv(tmp_path / "log.csv", sep=";", index=False)
    return {"log": {"path": str(tmp_path / "log.csv"), "label": "geklickt"}, "out": str(tmp_path)}


def test_a_custom_log_without_time_leaves_out_what_needs_it(custom, capsys):
    study = Study("04", **custom)
    assert fit_models(study, ["logistic"], by_time=True) == []
    assert beyond.auto_table(beyond.auto_contests(study)).features.tolist() == ["profile, random split"]
    assert "history is left out" in capsys.readouterr().out


def test_a_large_log_gets_an_estimate_of_its_time(custom, capsys, monkeypatch):
    start("02_baselines", custom | {"features": "profile"})
    assert capsys.readouterr().out == ""
    monkeypatch.setattr("ctr_helpers.study.estimate.LARGE_LOG", 1000)
    start("02_baselines", custom | {"features": "profile", "models": "difm"})
    assert capsys.readouterr().out.startswith("Estimated time: ")


def test_a_log_that_lies_mostly_in_its_last_day_still_gets_a_random_split(tmp_path):
    rows = simulate_rows(1000).assign(time=["2026-01-01 10:00"] * 100 + ["2026-01-05 10:00"] * 900)
    rows.to_csv(tmp_path / "log.csv", index=False)
    study = Study("02", log={"path": str(tmp_path / "log.csv")}, features="profile", out=str(tmp_path))
    assert [len(fit_models(study, ["logistic"], by_time=by_time)) for by_time in (False, True)] == [1, 0]


def test_other_fields_give_no_verdict_on_the_paper(tmp_path):
    (contest,) = fit_models(
        Study("03", rows=1000, max_epochs=1, out=str(tmp_path)), ["mmoe", "mmoe_tr"], seeds=1
    )
    real = replace(contest, name="digix", log=replace(contest.log, true_probability=None))
    assert [claim.published for claim in paper_a.attention_claims([real])] == ["+1.36%"]
    assert paper_a.attention_claims([replace(real, features="profile")]) == []
    (arithmetic,) = paper_a.ensemble_claims([real])  # other members, so only the paper's own sums are checked
    assert "follow from its AUCs" in arithmetic.claim
