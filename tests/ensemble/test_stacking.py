from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import expit
from sklearn.metrics import log_loss

from ctr_helpers.data import random_split
from ctr_helpers.data.encode import Encoder
from ctr_helpers.ensemble import make_model
from ctr_helpers.ensemble.stacking import Recipe, Stacker, one_by_one
from ctr_helpers.ensemble.stacking_folds import Parts, fit_fold
from ctr_helpers.ensemble.stacking_meta import tune
from ctr_helpers.errors import InputError
from ctr_helpers.evaluation import auc
from ctr_helpers.training import Estimator

SMALL = {"embedding_dim": 4, "hidden": (16, 8), "batch_size": 256, "learning_rate": 0.01, "max_epochs": 4}
MODELS = {"deepfm": SMALL | {"precision": "float32"}, "logistic": {"C": [0.3]}}
UNFITTED = {name: make_model(name, **settings) for name, settings in MODELS.items()}
LOGISTIC = {"logistic": UNFITTED["logistic"]}
STACKER = Stacker(MODELS, folds=3, grid=[(2, 0.2)])


def planted_log(seed, n=4000):
    """Three fields of known effect, three of pure noise, and the true click probabilities."""
    random = np.random.default_rng(seed)
    sizes = {"noise": 4, "weak": 5, "planted": 6, "noisy id": 300}
    X = pd.DataFrame({name: random.integers(size, size=n) for name, size in sizes.items()})
    price = random.normal(size=n)
    truth = expit(
        -1.9 + np.array([1.4, -1.2, 0.8, -1.4, 1.2, -0.8])[X.planted] + 0.4 * (X.weak - 2) + 0.6 * price
    )
    X = X.astype("category").assign(price=price, jitter=random.normal(size=n))
    return X, (random.random(n) < truth).to_numpy(np.int8), truth.to_numpy()


X, Y, TRUTH = planted_log(0)
SPLIT = random_split(Y)
PARTS = Parts.of(X, Y, SPLIT)
HELD_OUT = STACKER.fold_of(PARTS.y) == 0


@pytest.fixture(scope="module")
def stacks():
    recipes = {method: Recipe(method) for method in ("none", "under", "smote")}
    recipes["under first"] = Recipe("under", ["price", "weak", "planted"], before_folds=True)
    return STACKER.fit(PARTS, recipes)


@pytest.mark.parametrize(
    ("method", "gap"), [("none", 0.04), ("under", 0.04), ("smote", 0.06), ("under first", 0.04)]
)
def test_the_stack_and_its_rivals_come_close_to_the_true_probabilities(stacks, method, gap):
    y, truth, stack = Y[SPLIT.test], TRUTH[SPLIT.test], stacks[method]
    for p in (stack.test, stack.members.test.mean(axis=1)):
        assert auc(y, p) == pytest.approx(auc(y, truth), abs=gap)
        assert p.mean() == pytest.approx(y.mean(), abs=0.025)


def test_recalibration_undoes_the_shifted_prior(stacks):
    members, y = stacks["under"].members, Y[SPLIT.test]
    uncorrected = stacks["under"].base.uncorrected.test
    for name in members.test:
        assert uncorrected[name].mean() > y.mean() + 0.15
        assert members.test[name].mean() == pytest.approx(y.mean(), abs=0.025)
        assert log_loss(y, members.test[name]) < log_loss(y, uncorrected[name]) - 0.05


@pytest.mark.parametrize("method", ["none", "under", "smote"])
def test_no_model_trains_stops_or_calibrates_on_the_rows_that_it_scores(method):
    def scores(flipped):
        return fit_fold(
            replace(PARTS, y=np.where(flipped, 1 - PARTS.y, PARTS.y)), HELD_OUT, UNFITTED, method, 0
        )

    before, after = scores(False), scores(HELD_OUT)
    for part in ("train", "valid", "test", "calibration"):
        np.testing.assert_array_equal(before[part], after[part])
    assert not np.allclose(before["train"], scores(~HELD_OUT)["train"])


def test_each_out_of_fold_probability_comes_from_the_fold_that_held_its_row_out():
    done = []

    def recording(function, tasks, description):
        results = one_by_one(function, tasks, description)
        done.append(list(zip(tasks, results, strict=True)))
        return results

    stack = replace(STACKER, map=recording).fit(PARTS, {"": Recipe()})[""]
    folds, ((meta_task, _),) = done
    assert set(sum(task["held_out"] for task, _ in folds)) == {1}
    on_test = []
    for task, result in folds:
        (slope, shift), model = result["calibration"][0], result["model DeepFM"]
        expected = expit(slope * model.decision_function(PARTS.X[task["held_out"]]) + shift)
        np.testing.assert_allclose(meta_task["X"][task["held_out"], 0], expected, rtol=1e-4)
        on_test.append(expit(slope * model.decision_function(PARTS.X_test) + shift))
    np.testing.assert_allclose(stack.members.test["DeepFM"], np.mean(on_test, 0), rtol=1e-4)
    np.testing.assert_array_equal(meta_task["y"], Y[SPLIT.train])


def test_no_synthetic_row_reaches_a_validation_fold_or_the_test_set(monkeypatch):
    seen, fit = {}, Estimator._fit_encoded

    def spy(model, encoder: Encoder, train, valid):
        seen.update(model=model, train=train, valid=valid)
        return fit(model, encoder, train, valid)

    monkeypatch.setattr(Estimator, "_fit_encoded", spy)
    result = fit_fold(PARTS, HELD_OUT, LOGISTIC, "smote", 0)
    model, train, real = seen["model"], seen["train"], PARTS.y[~HELD_OUT]
    assert len(train) == 2 * np.sum(real == 0) > len(real)
    assert result["balance"].tolist() == [len(train) // 2] * 2
    np.testing.assert_array_equal(seen["valid"].target, Y[SPLIT.valid])
    np.testing.assert_array_equal(
        seen["valid"].rows.numbers, model.encoder_.transform(X.iloc[SPLIT.valid]).numbers
    )
    for part, rows in (("train", SPLIT.train[HELD_OUT]), ("valid", SPLIT.valid), ("test", SPLIT.test)):
        order = np.argsort(model.decision_function(X.iloc[rows]))
        assert len(result[part]) == len(rows) and (np.diff(result[part][order, 0]) >= 0).all()

    # Nor is any of those rows a parent of a synthetic one.
    moved = X.assign(price=X.price + 0.37 * ~np.isin(np.arange(len(X)), SPLIT.train[~HELD_OUT]))
    fit_fold(Parts.of(moved, Y, SPLIT), HELD_OUT, LOGISTIC, "smote", 0)
    np.testing.assert_array_equal(seen["train"].rows.numbers, train.rows.numbers)


@pytest.mark.parametrize("seed", range(3))
def test_shap_ranks_a_planted_feature_first_and_selects_no_noise(seed):
    X, y, _ = planted_log(seed, 8000)
    parts = Parts.of(X, y, random_split(y))
    (base,) = STACKER.fit_base(parts, [Recipe("smote")])
    ranking = STACKER.explain(base, 2000).ranking
    assert ranking[0] == "planted"
    assert set(ranking[:3]) == {"planted", "weak", "price"}


def test_shap_explains_some_rows_of_every_fold(stacks):
    attribution = STACKER.explain(stacks["none"].base, 3)
    assert attribution.values.shape == attribution.inputs.shape == (3, 8)
    assert attribution.by_fold.notna().all(axis=None)


def test_the_meta_model_gets_the_chosen_features_and_not_the_dropped_model(stacks):
    tasks = {}

    def recording(function, batch, description):
        tasks[function.__name__] = batch[0]
        return one_by_one(function, batch, description)

    recipe = Recipe(features=["price", "planted"], without="deepfm")
    stack = replace(STACKER, map=recording).fit(PARTS, {"": recipe})[""]
    assert list(tasks["fit_fold"]["parts"].X) == ["planted", "price"]
    p, planted, price = tasks["fit_meta"]["X"].T
    np.testing.assert_allclose(p, stack.members.train["Logistic regression"], rtol=1e-6)
    np.testing.assert_array_equal(planted, PARTS.X.planted.astype(int) + 1)
    assert np.corrcoef(price, PARTS.X.price)[0, 1] == pytest.approx(1)
    stack.stacker.fit_meta([stack.base], {"": replace(recipe, predictions_only=True)})
    np.testing.assert_array_equal(tasks["fit_meta"]["X"], p[:, None])


def test_tuning_finds_the_depth_that_the_data_needs():
    random = np.random.default_rng(0)
    inputs = random.integers(2, size=(1500, 2))
    y = random.random(1500) < 0.1 + 0.8 * (inputs[:, 0] ^ inputs[:, 1])
    chosen = tune(inputs, y, np.arange(1500) % 3, [(1, 0.3), (2, 0.3)])
    assert chosen["params"]["max_depth"] == 2
    p = xgboost.train(dtrain=xgboost.DMatrix(inputs, y), **chosen).inplace_predict(np.array([[0, 0], [0, 1]]))
    assert p == pytest.approx([0.1, 0.9], abs=0.05)


def test_any_list_of_models_can_be_stacked():
    models = {"dnn_tr": SMALL, "gdcn": SMALL, "xgboost": {"depths": [2], "max_trees": 20, "min_count": 1}}
    for listed, titles in ((models, ["DNN-TR", "GDCN", "XGBoost"]), (["logistic"], ["Logistic regression"])):
        stack = Stacker(listed, folds=2, grid=[(2, 0.3)]).fit(PARTS, {"": Recipe()})[""]
        assert list(stack.members.test) == titles
        assert auc(Y[SPLIT.test], stack.test) > 0.75


def test_refusals_come_before_any_fit():
    def never(*_):
        raise AssertionError("a fit started")

    stacker = replace(STACKER, map=never)
    with pytest.raises(InputError, match="`stack_rows`"):
        replace(stacker, smote_hours=1e-9).fit(PARTS, {"": Recipe("smote")})
    with pytest.raises(InputError, match="too few for 3 folds"):
        stacker.fit(replace(PARTS, y=(np.arange(len(PARTS.y)) < 4).astype(int)), {"": Recipe()})
    with pytest.raises(InputError, match="Unknown model 'gcdn'"):
        replace(stacker, models=["gcdn"]).fit(PARTS, {"": Recipe()})


def test_in_the_papers_order_the_meta_model_learns_from_balanced_rows(stacks):
    first, inside, y = stacks["under first"], stacks["under"], Y[SPLIT.test]
    assert first.base.parts.y.mean() == 0.5 and inside.base.parts.y.mean() == PARTS.y.mean()
    assert (first.uncorrected[y == 1] > 0.5).mean() > 0.65 > 0.5 > (inside.uncorrected[y == 1] > 0.5).mean()


@pytest.mark.parametrize("name", ["none", "smote", "under first"])
def test_a_stacks_model_gives_its_test_scores_before_and_after_saving(stacks, name, tmp_path):
    stack = stacks[name]
    stack.model.save(tmp_path)
    for model in (stack.model, Estimator.load(tmp_path)):
        np.testing.assert_allclose(
            model.base_probabilities(PARTS.X_test), stack.base.for_meta.test, atol=1e-5
        )
        # A score on a tree's threshold may round to its other side.
        assert np.isclose(model.predict_proba(PARTS.X_test)[:, 1], stack.test, atol=1e-5).mean() > 0.99


def test_the_estimator_selects_features_and_scores_raw_rows(tmp_path):
    rows = X.astype({"planted": str}).assign(price=X.price.where(X.index % 20 > 0))
    labels = np.where(Y, "yes", "no")
    model = make_model("stack", models=MODELS, folds=2, top_features=3, grid=[(2, 0.3)])
    model.fit(rows.iloc[SPLIT.seen], labels[SPLIT.seen]).save(tmp_path)
    assert set(model.encoder_.fields) == {"planted", "weak", "price"}
    assert list(model.members_) == ["DeepFM 1", "Logistic regression 1", "DeepFM 2", "Logistic regression 2"]
    test = rows.iloc[SPLIT.test]
    p = Estimator.load(tmp_path).predict_proba(test.to_numpy())[:, 1]
    np.testing.assert_array_equal(p, model.predict_proba(test)[:, 1])
    assert auc(Y[SPLIT.test], p) == pytest.approx(auc(Y[SPLIT.test], TRUTH[SPLIT.test]), abs=0.05)
    assert p.mean() == pytest.approx(Y.mean(), abs=0.025)
    assert model.predict(test[:1].assign(planted="unseen", price=np.nan)).tolist() == ["no"]
    with pytest.raises(InputError, match="takes no weights"):
        model.fit(rows, labels, np.full(len(rows), 2))
