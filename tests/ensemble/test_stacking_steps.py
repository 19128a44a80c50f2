"""Notebook 05's steps, on a user's own log."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ctr_helpers.data import random_split, simulate, simulate_rows
from ctr_helpers.ensemble import selection
from ctr_helpers.ensemble.stacking import Recipe
from ctr_helpers.errors import InputError
from ctr_helpers.report import stacking_claims
from ctr_helpers.report.claims import FAILS, HOLDS, INCONCLUSIVE
from ctr_helpers.study import Study, stacking, stacking_setup, stacking_shap

QUICK = {"stack_models": ["logistic", "deepfm"], "folds": 2, "max_epochs": 2, "top_features": 2}


def own_log(rows=2500):
    """No time and no user; a number with gaps, and a column named like a base model."""
    frame = simulate_rows(rows)[["slot", "site_id", "interest", "click"]].rename(
        columns={"interest": "DeepFM"}
    )
    price = np.random.default_rng(0).uniform(1, 9, rows).round(2)
    return frame.assign(price=np.where(price > 8, np.nan, price + 2 * frame.click.astype(int)))


def prepare(folder, frame, **params):
    frame.to_csv(folder / "log.csv", index=False)
    study = Study("05", out=str(folder), log={"path": str(folder / "log.csv")}, **QUICK | params)
    return stacking_setup.prepare(study)


def test_feature_selection_never_sees_test_rows(tmp_path):
    def rankings(frame):
        setup = prepare(tmp_path, frame)
        parts = setup.parts
        attribution = stacking_shap.explain(setup, setup.stacker.fit(parts, {"": Recipe("smote")})[""])
        others = selection.by_variance(parts.X), selection.by_mutual_information(parts.X, parts.y, 0)
        return attribution.importance.to_dict(), *others

    frame = own_log()
    split = random_split(frame.click.to_numpy(int))

    def giving_away(rows):
        return frame.assign(
            DeepFM=frame.DeepFM.mask(frame.index.isin(rows), "said " + frame.click.astype(str))
        )

    before = rankings(frame)
    assert rankings(giving_away(split.test)) == before
    assert rankings(giving_away(split.train[::2]))[0] != before[0]


def test_shap_steps_and_the_ablation_run_on_a_plain_log_and_share_their_fits(tmp_path):
    setup = prepare(tmp_path, own_log(), shap_rows=900)
    attribution = stacking_shap.explain(setup, setup.stacker.fit(setup.parts, {"": Recipe("smote")})[""])
    assert attribution.ranking[0] == "price" and len(attribution.values) == 900
    assert attribution.example.value["site_id"] == "made-up"
    assert attribution.example.value["slot"] in ("top", "feed")
    stacking_shap.show_waterfall(setup, attribution)
    stacking_shap.show_shares(setup, attribution)
    stacks = stacking.fit_on_top_features(setup, attribution.ranking)
    stacking.drop_each_model(setup, stacks)
    assert len(list(setup.study.cache_dir.glob("fits/fit_fold-*"))) == 2 * 2
    table = pd.read_csv(setup.study.results_dir / "stack_members.csv")
    assert table["stack"].tolist() == ["Whole stack", "Without Logistic regression", "Without DeepFM"]
    assert table["whole stack's lead"][1:].tolist() == pytest.approx(table.AUC[0] - table.AUC[1:], abs=1e-5)


def test_a_large_log_is_sampled_aloud_or_refused_at_once(tmp_path, capsys):
    assert len(prepare(tmp_path, own_log(), stack_rows=1000).log) == 1000
    assert "1,000 of 2,500 rows, as `stack_rows` asks" in capsys.readouterr().out
    with pytest.raises(InputError, match="Set `stack_rows` to"):
        prepare(tmp_path, own_log(), smote_hours=1e-9)
    assert not list(tmp_path.rglob("*.npz"))


def test_the_made_up_impression_is_nobodys():
    log = simulate(300)
    log = replace(log, frame=log.frame.iloc[[0] * 300].reset_index(drop=True))  # every mode is one real row's
    row = stacking_setup.made_up_impression(log).iloc[0]
    assert row["user_id"] == "made-up" and row["site_id"] == log.frame.site_id[0]


def test_the_published_figures_fit_a_balanced_test_set_only():
    smote, under = stacking_claims.arithmetic()
    assert (smote.verdict, under.verdict) == (FAILS, FAILS)
    assert smote.ours == "accuracy would be 0.96; the three need 47% to 56% clicks"
    assert under.ours == "accuracy would be at least 0.83"


def test_a_ranking_that_differs_on_a_small_sample_refutes_nothing():
    theirs = stacking_claims.published()["paper_b"]["shap_ranking"]
    others = [f"other {n}" for n in range(10)]

    def verdict(ranking, rows):
        ranks = pd.DataFrame([range(1, 21)] * 2, columns=ranking)
        return stacking_claims.ranking(ranking, ranks, rows, "")[0].verdict

    assert verdict(theirs + others, 20_000) == HOLDS
    assert verdict(others + theirs, 20_000) == INCONCLUSIVE
    assert verdict(others + theirs, 41_000_000) == FAILS
