import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ctr_helpers import CTRClassifier
from ctr_helpers.data import random_split, simulate
from ctr_helpers.data.encode import Encoded, Encoder
from ctr_helpers.ensemble import make_model
from ctr_helpers.errors import InputError
from ctr_helpers.study.fit_task import fit_and_score
from ctr_helpers.training import loop
from ctr_helpers.training.examples import Examples
from ctr_helpers.training.row_adam import RowAdam
from ctr_helpers.training.search import GRID, search_sizes

SMALL = {"embedding_dim": 4, "hidden": (8, 8), "batch_size": 256, "max_epochs": 2}


@pytest.fixture(scope="module")
def rows():
    log = simulate(2000)
    return log.features("frozen"), log.y


@pytest.mark.parametrize("touch_all", [True, False])
def test_row_adam_matches_dense_adam_on_the_rows_it_touches(touch_all):
    torch.manual_seed(0)
    table = torch.randn(9, 3)
    dense = table.clone().requires_grad_()
    ours, reference = RowAdam(table, 0.1), torch.optim.Adam([dense], 0.1)
    for _ in range(6):
        ids, target = torch.randperm(9)[: 9 if touch_all else 4], torch.randn(9, 3)
        part = table[ids].requires_grad_()
        (part - target[ids]).square().sum().backward()
        ours.step(ids, part)

        reference.zero_grad()
        (dense[ids] - target[ids]).square().sum().backward()
        idle = ~torch.isin(torch.arange(9), ids)
        state = reference.state[dense]
        before = {key: state.get(key, torch.zeros(9, 3)).clone() for key in ("exp_avg", "exp_avg_sq")}
        weights = dense.detach().clone()
        reference.step()
        dense.data[idle] = weights[idle]
        for key, value in before.items():
            state[key][idle] = value[idle]
        torch.testing.assert_close(table, dense.detach())


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 60), st.integers(1, 30), st.sampled_from([2, 2**30]), st.integers(0, 99))
def test_merged_rows_have_the_same_loss(size, fields, largest, seed):
    rng = np.random.default_rng(seed)
    pool = Encoded(
        rng.integers(largest, size=(5, fields), dtype=np.int32), rng.integers(2, size=(5, 1)).astype("f")
    )
    examples = Examples.of(pool[rng.integers(5, size=size)], rng.integers(2, size=size))

    def loss(part):
        return part.log_loss(np.sin(part.rows.codes.sum(1) + part.rows.numbers[:, 0]))

    merged = examples.merged()
    assert len(merged) == len(np.unique(np.hstack([examples.rows.codes, examples.rows.numbers]), axis=0))
    assert loss(merged) == pytest.approx(loss(examples))
    assert loss(merged.lightened(3)) == pytest.approx(loss(examples))
    assert merged.lightened(3).count.max() <= 3


def test_training_moves_every_unknown_slot_and_nothing_else_would(rows):
    X, y = rows[0][["connection", "device_type", "slot"]].dropna(), rows[1]

    def moved(**settings):
        before, after = (
            CTRClassifier("deepfm", **SMALL, learning_rate=rate, **settings).fit(X, y[X.index]).network_
            for rate in (1e-12, 0.01)
        )
        return ((before.table - after.table).abs().amax(1) > 1e-4)[after.offsets]

    assert moved().all()
    assert not moved(hide_rate=0.0).any()


def test_vocabularies_and_scales_come_from_training_rows_only():
    X = pd.DataFrame({"id": ["a", "b"] * 20, "x": np.linspace(0.5, 1.5, 40)})
    valid = pd.DataFrame({"id": ["c"] * 4, "x": [9.5, 1.0, 1.2, -3.0]})
    model = CTRClassifier(**SMALL).fit(X, np.arange(40) % 2, validation=(valid, [0, 1, 0, 1]))
    assert model.encoder_.vocabularies["id"].tolist() == ["a", "b"]
    assert model.encoder_.scales["x"] == pytest.approx((0.5, 1.5, 1.0))


def test_a_value_means_the_same_as_text_integer_or_float():
    encoder = Encoder.fit(pd.DataFrame({"id": ["7", "007", "1e5", None]}))
    for spelt in (["7", None], [7.0, np.nan], pd.array([7, None]), pd.Categorical([7, None]), ["7.0", ""]):
        assert encoder.transform(pd.DataFrame({"id": spelt})).codes.ravel().tolist() == [4, 1]
    assert encoder.transform(pd.DataFrame({"id": ["007", "1e5", "100000"]})).codes.ravel().tolist() == [
        2,
        3,
        0,
    ]


@pytest.mark.parametrize("model", ["dcn_v2_tr", "logistic", "xgboost"])
def test_changing_test_labels_changes_no_prediction(model, rows):
    (X, y), split = rows, random_split(rows[1])
    flipped = y.copy()
    flipped[split.test] = 1 - y[split.test]
    first, second = (
        fit_and_score(make_model(model, **SMALL if "_tr" in model else {}), X, labels, split)
        for labels in (y, flipped)
    )
    np.testing.assert_array_equal(first["test"], second["test"])


def test_early_stopping_restores_the_best_weights(rows):
    X, y = rows
    model = CTRClassifier(**SMALL | {"max_epochs": 60}, learning_rate=0.05, precision="float32")
    model.fit(X[:1500], y[:1500], validation=(X[1500:], y[1500:]))
    assert len(model.history_) == np.argmin(model.history_) + 1 + model.patience < 60
    p = model.predict_proba(X[1500:])[np.arange(500), y[1500:]]
    assert -np.log(p).mean() == pytest.approx(min(model.history_), rel=1e-5)


def test_a_memory_mapped_matrix_is_validated_within_the_epoch_and_left_alone(rows, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECK_ROWS", 512)
    encoder = Encoder.fit(rows[0])
    encoded = encoder.transform(rows[0])
    np.save(tmp_path / "codes.npy", encoded.codes)
    examples = Examples.of(Encoded(np.load(tmp_path / "codes.npy", mmap_mode="r"), encoded.numbers), rows[1])
    model = CTRClassifier(**SMALL | {"max_epochs": 1}, merge_rows=False, patience=9)
    assert len(model._fit_encoded(encoder, examples, examples[:300]).history_) == 4


def test_a_tr_model_starts_from_its_baselines_weights(rows):
    plain, attentive = (
        CTRClassifier(**SMALL, attention=attention, learning_rate=1e-12).fit(*rows).network_.state_dict()
        for attention in (False, True)
    )
    for name, tensor in plain.items():
        torch.testing.assert_close(attentive[name], tensor)


def test_the_position_bias_is_learned_unless_switched_off(rows):
    on, off = (
        CTRClassifier(**SMALL, attention=True, position_bias=bias).fit(*rows) for bias in (True, False)
    )
    assert on.network_.attention.bias.any()
    assert not off.network_.attention.bias.any()
    np.testing.assert_allclose(on.attention_map(rows[0]).sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learning_rate": 1e30}, "Training collapsed"),
        ({"dropout": 1.5}, "dropout=1.5"),
        ({"batch_size": "64"}, "batch_size='64'"),
        ({"hidden": ()}, "hidden"),
        ({"model": "dcn"}, "Unknown model 'dcn'"),
        ({"options": {"layers": 2}}, "does not suit"),
    ],
)
def test_bad_settings_are_clear_errors(settings, message, rows):
    with pytest.raises(InputError, match=message):
        CTRClassifier(**SMALL | settings).fit(*rows)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_trains_and_saves(rows, tmp_path):
    model = CTRClassifier(**SMALL, attention=True).fit(*rows)
    assert model.network_.table.is_cuda
    model.save(tmp_path)
    np.testing.assert_allclose(
        model.load(tmp_path).predict_proba(rows[0]), model.predict_proba(rows[0]), atol=1e-3
    )


def test_grid_search_tries_every_combination_without_test_labels(rows, monkeypatch):
    for name, choices in {"layers": [1, 2], "units": [4, 8], "dropout": [0.1]}.items():
        monkeypatch.setitem(GRID, name, choices)
    split = random_split(rows[1])
    y = rows[1].copy()
    y[split.test] = 7  # would be refused if it were read
    trials = search_sizes("deepfm", SMALL, rows[0], y, split.train, split.valid, "grid", 1)
    assert sorted(zip(trials["layers"], trials["units"], strict=True)) == [(1, 4), (1, 8), (2, 4), (2, 8)]
    assert len(set(trials["validation log loss"])) == 4


def test_without_patience_every_epoch_runs_and_the_last_weights_stay(rows):
    X, y = rows
    model = CTRClassifier(
        **SMALL | {"max_epochs": 12}, learning_rate=0.05, precision="float32", patience=None
    )
    model.fit(X[:1500], y[:1500], validation=(X[1500:], y[1500:]))
    p = model.predict_proba(X[1500:])[np.arange(500), y[1500:]]
    assert len(model.history_) == 12
    assert -np.log(p).mean() == pytest.approx(model.history_[-1], rel=1e-5)
    assert model.history_[-1] > min(model.history_)


def test_only_normalised_attention_leaves_uniform_and_mean_pooling_is_uniform(rows):
    X, spread = rows[0], {}
    for kind in ("mean", True, "normalised"):
        model = CTRClassifier(**SMALL, attention=kind).fit(*rows)
        weights = model.attention_weights(X)
        assert weights.shape == (len(X), X.shape[1], X.shape[1])
        np.testing.assert_allclose(weights.mean(0), model.attention_map(X), atol=1e-4)
        spread[kind] = abs(weights * X.shape[1] - 1).max()
    assert spread["mean"] < 1e-6 < spread[True] < 0.1 < 1 < spread["normalised"]
    assert torch.is_grad_enabled()
