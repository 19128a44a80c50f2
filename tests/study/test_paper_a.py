import numpy as np
import pandas as pd
import pytest

from ctr_helpers.data import simulate_rows, time_split
from ctr_helpers.errors import InputError
from ctr_helpers.study import Study, auto_benchmark
from ctr_helpers.study.paper_a import fit_models
from ctr_helpers.study.paper_a.candidates import candidate_rows
from ctr_helpers.study.paper_a.ensemble import ColdStartGroups, fit_ensemble
from ctr_helpers.study.settings import model_settings
from ctr_helpers.study.splitting import features_and_split, search_rows


def test_the_search_sees_the_test_rows_of_neither_split_and_its_choice_is_used(tmp_path):
    study = Study("02", rows=1500, search="tpe", trials=2, max_epochs=1, out=str(tmp_path))
    log = study.log("simulated")
    X, y, split = search_rows(study, log)
    tested = np.union1d(features_and_split(study, log)[1].test, time_split(log).test)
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
    all_fits = fit_models(study, ["logistic"], by_time=True)
    fits, groups = all_fits["simulated"], ColdStartGroups.of(all_fits)
    known = set(fits.log.frame.user_id.iloc[fits.split.seen])
    new = np.array([user not in known for user in fits.log.frame.user_id.iloc[fits.split.test]])
    assert groups.sizes.set_index("group").rows["new users"] == new.sum()
    group = groups.comparisons["simulated: new users"]
    np.testing.assert_array_equal(group["logistic"], fits.comparison["logistic"][:, new])
    np.testing.assert_array_equal(group.y, fits.comparison.y[new])


@pytest.mark.parametrize("keep_models", [True, False])
def test_a_fit_gives_back_the_model_behind_its_predictions(keep_models, tmp_path):
    study = Study(
        "04", rows=1500, models="difm,mmoe", max_epochs=2, keep_models=keep_models, out=str(tmp_path)
    )
    fits = fit_ensemble(study)["simulated"]
    assert bool(list(tmp_path.rglob("*.safetensors"))) == keep_models
    for name, seed in (("xgboost", 0), ("MMOE-TR", 1), ("ensemble", 1)):
        p = fits.model(name, seed).predict_proba(fits.X.iloc[fits.split.test])[:, 1]
        np.testing.assert_allclose(p, fits.comparison[name.lower().replace("-", "_")][seed], atol=1e-4)
    with pytest.raises(InputError, match="seeds 0 to 1"):
        fits.model("difm", 2)


@pytest.fixture
def custom(tmp_path):
    rows = simulate_rows(1500).drop(columns=["time", "user_id"]).rename(columns={"click": "geklickt"})
    rows.to_csv(tmp_path / "log.csv", sep=";", index=False)
    return {"log": {"path": str(tmp_path / "log.csv"), "label": "geklickt"}, "out": str(tmp_path)}


def test_a_custom_log_without_time_leaves_out_what_needs_it(custom, capsys):
    study = Study("04", **custom)
    assert fit_models(study, ["logistic"], by_time=True) == {}
    assert auto_benchmark.auto_table(auto_benchmark.compare_auto(study)).features.tolist() == [
        "profile, random split"
    ]
    assert "history is left out" in capsys.readouterr().out


def test_a_log_that_lies_mostly_in_its_last_day_still_gets_a_random_split(tmp_path):
    rows = simulate_rows(1000).assign(time=["2026-01-01 10:00"] * 100 + ["2026-01-05 10:00"] * 900)
    rows.to_csv(tmp_path / "log.csv", index=False)
    study = Study("02", log={"path": str(tmp_path / "log.csv")}, features="profile", out=str(tmp_path))
    assert [len(fit_models(study, ["logistic"], by_time=by_time)) for by_time in (False, True)] == [1, 0]
