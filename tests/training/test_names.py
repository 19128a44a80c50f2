import numpy as np
import pytest
from joblib import Parallel, delayed

from ctr_helpers import register
from ctr_helpers.data import simulate
from ctr_helpers.ensemble import make_model, model_names, model_title, parse_model
from ctr_helpers.errors import InputError, nearest
from ctr_helpers.models import MODELS, Architecture
from ctr_helpers.models.layers import Logit
from ctr_helpers.training import Estimator


@pytest.fixture
def summed():
    class Summed(Architecture):  # local, so it is pickled by value, as a notebook's class is
        title = "Sum"

        def __init__(self, fields, width, hidden, dropout):
            super().__init__()
            self.logit = Logit(width)

        def forward(self, e, w):
            return self.logit(e.sum(1))

    register("summed", Summed)
    yield Summed
    MODELS.pop("summed", None)


def test_names_and_titles_parse_in_any_case():
    for name, model in model_names().items():
        assert parse_model(name.upper()) == parse_model(model.title) == model
    assert parse_model("DCN_v2_normalised")[1:] == ("DCN-V2-norm", "dcn_v2", "normalised")
    assert make_model("mmoe_mean").attention == "mean"
    with pytest.raises(InputError, match=r"'lr'\. Choose from .*logistic"):
        model_title("lr")


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("lr", " Choose from l2, difm, mmoe, gdcn, dcn_v2."),
        ("DIFM", " Did you mean 'difm'?"),
        ("dcn", " Did you mean 'dcn_v2'?"),
        ("gdnc", " Did you mean 'gdcn'?"),
    ],
)
def test_a_suggestion_is_right_or_absent(name, sentence):
    assert nearest(name, ["l2", "difm", "mmoe", "gdcn", "dcn_v2"]) == sentence


def test_a_registered_model_trains_in_a_worker_and_loads_where_it_is_registered(summed, tmp_path):
    log = simulate(600)
    X, y = log.features("frozen"), log.y

    def work(model):
        model.fit(X, y).save(tmp_path)
        return model.predict_proba(X)

    assert model_title("summed_tr") == "Sum-TR"
    (p,) = Parallel(2)([delayed(work)(make_model("summed_tr", max_epochs=1, precision="float32"))])
    np.testing.assert_allclose(Estimator.load(tmp_path).predict_proba(X), p, atol=1e-6)
    assert make_model("ensemble", models=["summed", "dnn"]).models == [summed, "dnn"]
    del MODELS["summed"]
    with pytest.raises(InputError, match="Unknown model 'summed'.*register"):
        Estimator.load(tmp_path)


@pytest.mark.parametrize("name", ["dcn_v2", "summed_tr", "my model", "again", "auto", "xgboost_rates"])
def test_a_name_or_title_in_use_is_refused(summed, name):
    with pytest.raises(InputError):
        register(name, summed)
