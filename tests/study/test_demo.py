"""nbval masks decimals, so this holds the demo's metrics to those in the committed notebook."""

import io
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from ctr_helpers.study import Study
from ctr_helpers.study.contest import leaderboard
from ctr_helpers.study.fitting import CLASSICAL, add_ensemble, fit_models, paired

# Room for float32 sums that differ between CPUs, and well under the gaps between the demo's models.
TOLERANCES = {"AUC": 0.003, "log loss": 0.001, "accuracy": 0.002}


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    study = Study("04_ensemble", profile="demo", out=str(tmp_path_factory.mktemp("demo")))
    contests = add_ensemble(study, fit_models(study, [*CLASSICAL, *paired(study)]))
    return leaderboard([contests[0].with_references()]).set_index("model")


def test_the_metrics_match_the_committed_notebook(board):
    notebook = nbformat.read(Path(__file__).parents[2] / "notebooks/04_ensemble.ipynb", as_version=4)
    (cell,) = (cell for cell in notebook.cells if '"main_metrics"' in cell.source)
    committed = pd.read_csv(io.StringIO(cell.outputs[0].data["text/plain"]), sep="|", skiprows=1, dtype=str)
    assert committed.model.tolist() == board.index.tolist(), "run `make notebooks`"
    for metric, tolerance in TOLERANCES.items():
        expected = committed[metric].str.split().str[0].astype(float)
        assert board[metric].tolist() == pytest.approx(expected.tolist(), abs=tolerance), metric


def test_the_ensemble_lies_between_a_linear_model_and_the_truth(board):
    assert board.AUC["Logistic regression"] + 0.02 < board.AUC["Ensemble"] < board.AUC["True probability"]
    assert board.AUC.idxmax() == "True probability"
