"""A researcher defines an architecture in a notebook cell, studies it, and changes it."""

import pytest

from ctr_helpers import models, register
from ctr_helpers.study import Study
from ctr_helpers.study.paper_a import fit_models

CELL = """
from ctr_helpers.models.layers import Architecture, Logit

class Mine(Architecture):
    def __init__(self, fields, width, hidden, dropout):
        super().__init__()
        self.logit = Logit(width)

    def forward(self, e, w):
        return w.sum(1) + self.logit(e.sum(1))
"""


@pytest.fixture(autouse=True)
def forget_it_afterwards():
    yield
    models.MODELS.pop("mine", None)


def test_a_redefined_architecture_is_fitted_again_and_an_unchanged_one_is_not(tmp_path):
    def predictions(source, workers):
        names = {"__name__": "__main__"}
        exec(source, names)
        register("mine", names["Mine"])
        study = Study("02", rows=1000, max_epochs=1, workers=workers, out=str(tmp_path))
        fits = fit_models(study, ["mine_tr"], seeds=1)["simulated"]
        assert fits.model("mine_tr").predict_proba(fits.X[:2]).shape == (2, 2)
        return fits.comparison["mine_tr"], len(list(tmp_path.rglob("*.npz")))

    first, _ = predictions(CELL, workers=2)
    assert predictions(CELL, workers=1)[1] == 1
    changed, entries = predictions(CELL.replace("e.sum(1)", "e.mean(1)"), workers=1)
    assert entries == 2 and (first != changed).any()
