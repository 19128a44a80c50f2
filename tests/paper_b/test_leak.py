from dataclasses import replace

import numpy as np
import pytest

from ctr_helpers.data import simulate
from ctr_helpers.evaluation import auc
from ctr_helpers.study import Study
from ctr_helpers.study.paper_b import claims, leak
from ctr_helpers.study.paper_b.leak import BEFORE_FOLDS, INSIDE_FOLDS, LEAKY, UNSEEN, lone_xgboost
from ctr_helpers.study.paper_b.trial import prepare


@pytest.fixture(scope="module")
def shuffled():
    """A log whose labels nothing can predict."""
    log = simulate(8000)
    return log.features("all"), np.random.default_rng(0).permutation(log.y)


def test_with_shuffled_labels_only_the_leaky_order_beats_chance(tmp_path, monkeypatch):
    log = simulate(5000)
    log = replace(log, y=np.random.default_rng(0).permutation(log.y))
    monkeypatch.setattr(Study, "log", lambda study, name: log)
    light = {"order_models": ["deepfm"], "order_seeds": 2, "max_epochs": 4, "stack_rows": 5000}
    (orders,) = leak.compare_orders(prepare(Study("05", out=str(tmp_path), **light)))
    for order in (UNSEEN, BEFORE_FOLDS, INSIDE_FOLDS):  # the standard error is 0.025
        assert orders.auc(order).seeds.mean() == pytest.approx(0.5, abs=0.06)
    assert orders.auc(LEAKY).seeds.min() > 0.7
    assert orders.out_of_fold[BEFORE_FOLDS] > 0.7 > 0.55 > orders.out_of_fold[INSIDE_FOLDS]
    assert (orders.gains()["AUC sd"] > 0).all()
    y = orders.leaky.corrected.y
    assert y.mean() == 0.5 and y[orders.synthetic].all()
    assert orders.synthetic.mean() == pytest.approx(0.5 - log.y.mean() / (2 * (1 - log.y.mean())), abs=0.03)
    finding = claims.leak([orders])
    assert finding.verdict == "holds"
    assert [check.direction for check in finding.checks] == ["confirmed", "open", "open"]


@pytest.mark.parametrize(
    ("leaky", "rounded", "low", "high"),
    [(True, False, 0.85, 1), (True, True, 0.85, 1), (False, False, 0.45, 0.55)],
)
def test_one_xgboost_shows_the_same(shuffled, leaky, rounded, low, high):
    X, y = shuffled
    result = lone_xgboost(X, y, leaky, rounded, 0)
    assert low < auc(result["y"], result["p"]) < high
    assert result["y"].mean() == pytest.approx(0.5 if leaky else y.mean(), abs=0.002)
