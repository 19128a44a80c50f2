"""Notebook 05's steps, on a user's own log."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from ctr_helpers.data import random_split, simulate, simulate_rows
from ctr_helpers.errors import InputError
from ctr_helpers.study import Study
from ctr_helpers.study.paper_b import experiments, explaining, figures, selection, trial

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
    log = {"path": str(folder / "log.csv"), "allow": list(frame.columns.drop("click"))}  # planted effects
    study = Study("05", out=str(folder), log=log, **QUICK | params)
    return trial.prepare(study)


def test_feature_selection_never_sees_test_rows(tmp_path):
    def rankings(frame):
        setup = prepare(tmp_path, frame)
        parts = setup.parts
        attribution = explaining.explain(setup, setup.fit({"": setup.variant("smote")})[""])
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


def test_shap_steps_and_the_ablation_run_on_a_plain_log_without_kept_models(tmp_path):
    frame = own_log().assign(slot=lambda rows: "$a_{" + rows.slot + "$")
    setup = prepare(tmp_path, frame, shap_rows=900, keep_models=False, recipe="ours")
    stacks = experiments.Experiments.on_all_features(setup)
    attribution = explaining.explain(setup, stacks["SMOTE"])
    assert attribution.ranking[0] == "price" and len(attribution.explanation) == 900

    impression = explaining.made_up_impression(setup.log)
    (explained,) = explaining.explain_rows(attribution, stacks["SMOTE"], impression)
    assert dict(zip(explained.feature_names, explained.display_data, strict=True))["site_id"] == "made-up"
    inputs = attribution.encode(stacks["SMOTE"].model.base_probabilities(impression), impression)
    logit = attribution.booster.inplace_predict(inputs, predict_type="margin")
    assert explained.base_values + explained.values.sum() == pytest.approx(logit[0], abs=1e-4)
    setup.study.figure(figures.waterfall(explained, 9), "waterfall", "A $ in a value is no formula.")

    stacks = stacks.with_top_features(attribution.ranking)
    fits = len(list(setup.study.cache_dir.glob("fits/fit_fold-*")))
    table = experiments.drop_each_model(stacks).table()
    assert len(list(setup.study.cache_dir.glob("fits/fit_fold-*"))) == fits
    assert table["stack"].tolist() == ["Whole stack", "Without Logistic regression", "Without DeepFM"]
    assert table["whole stack's lead"][1:].tolist() == pytest.approx(table.AUC[0] - table.AUC[1:], abs=1e-5)

    members = stacks["SMOTE"].members
    best = members.test[members.valid.apply(lambda p: roc_auc_score(setup.parts.y_valid, p)).idxmax()]
    np.testing.assert_array_equal(stacks.combiners("SMOTE").comparison[experiments.BEST][0], best)


def test_the_papers_recipe_has_its_order_its_sizes_and_none_of_our_regularisers(tmp_path):
    study = Study("05", profile="paper", datasets=["simulated"], rows=500, out=str(tmp_path))
    paper = trial.prepare(study)
    ours, dnn = paper.with_other_recipe(), paper.stacker.models["dnn"]
    assert (dnn["hidden"], dnn["l2"], dnn["averaging"], dnn["hide_rate"]) == ((512, 256, 128), 0, 0, 0)
    assert paper.is_faithful and paper.variant("smote").before_folds
    assert not ours.is_faithful and not ours.variant("smote").before_folds


def test_a_large_log_is_sampled_aloud_or_refused_at_once(tmp_path, capsys):
    assert len(prepare(tmp_path, own_log(), stack_rows=1000).log) == 1000
    assert "1,000 of 2,500 rows, as `stack_rows` asks" in capsys.readouterr().out
    with pytest.raises(InputError, match="Set `stack_rows` to"):
        prepare(tmp_path, own_log(), smote_hours=1e-9)
    assert not list(tmp_path.rglob("*.npz"))


def test_the_made_up_impression_is_nobodys():
    log = simulate(300)
    log = replace(log, frame=log.frame.iloc[[0] * 300].reset_index(drop=True))  # every mode is one real row's
    row = explaining.made_up_impression(log).iloc[0]
    assert row["user_id"] == "made-up" and row["site_id"] == log.frame.site_id[0]
