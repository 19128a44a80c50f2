import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ctr_helpers import InputError, load_model
from ctr_helpers.training import Estimator


def test_a_reloaded_model_is_the_same(rows, model, tmp_path):
    model.save(tmp_path / "new/model")
    loaded = load_model(tmp_path / "new/model")
    np.testing.assert_array_equal(loaded.predict(rows), model.predict(rows))
    assert loaded.contributions(rows[:3]).equals(model.contributions(rows[:3]))
    assert loaded.typical(["time", "slot"]).equals(model.typical(["time", "slot"]))
    assert loaded.fingerprint == model.fingerprint
    assert {file.suffix for file in tmp_path.rglob("*.*")} == {".json", ".safetensors", ".txt"}


def test_a_model_replaces_a_model_and_spares_other_files(model, tmp_path):
    other = replace(model, simulated=True)
    model.save(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    for newer in (model, other):
        newer.save(tmp_path)
        assert load_model(tmp_path).fingerprint == newer.fingerprint
        assert {path.name for path in tmp_path.iterdir()} == {"model.json", "notes.txt", newer.fingerprint}


@pytest.mark.parametrize("target", [".", "model.json", "model.json/below"])
def test_nothing_else_is_replaced(model, tmp_path, target):
    (tmp_path / "model.json").write_text('{"format": 1}')
    with pytest.raises(InputError, match="not a model|is a file"):
        model.save(tmp_path / target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"format": 1}']


@pytest.mark.parametrize("step", [(Estimator, "save"), (Path, "rename"), (Path, "replace")])
def test_a_failed_save_leaves_the_earlier_model(model, tmp_path, monkeypatch, step):
    def fail(*_):
        raise OSError("disk full")

    model.save(tmp_path)
    earlier = model.fingerprint
    monkeypatch.setattr(*step, fail)
    with pytest.raises(OSError, match="disk full"):
        replace(model, simulated=True).save(tmp_path)
    assert load_model(tmp_path).fingerprint == earlier


def test_a_model_of_format_1_still_gives_its_scores():
    """Never regenerate this fixture: users' saved models cannot be regenerated either."""
    folder = Path(__file__).with_name("format_1")
    rows = pd.read_csv(folder / "simulated_rows.csv", dtype=str)
    p = load_model(folder / "model").predict(rows)
    np.testing.assert_allclose(p, rows["p_click"].astype(float), atol=1e-5)


@pytest.mark.parametrize("name", ["logistic", "xgboost", "deepfm_tr"])
def test_released_models_keep_their_scores_when_saved_again(name, tmp_path):
    folder = Path(__file__).with_name("released")
    rows, scores = pd.read_csv(folder / "rows.csv"), pd.read_csv(folder / "scores.csv")
    released = load_model(folder / "models" / name)
    released.save(tmp_path)
    for model in (released, load_model(tmp_path)):
        np.testing.assert_allclose(model.predict(rows), scores[name], atol=1e-4)


def test_what_cannot_be_loaded(model, tmp_path):
    with pytest.raises(InputError, match="not a model"):
        load_model(tmp_path)
    model.save(tmp_path)
    next(tmp_path.rglob("arrays.safetensors")).write_bytes(b"cut")
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path)
    pointer = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(pointer | {"format": 3}))
    with pytest.raises(InputError, match="format 3.*Upgrade"):
        load_model(tmp_path)
