import re
from pathlib import Path

import numpy as np
import pytest

import ctr_helpers
from ctr_helpers.data import random_split, simulate
from ctr_helpers.ensemble.leak import leaky_stack, lone_xgboost
from ctr_helpers.ensemble.stacking import Recipe, Stacker
from ctr_helpers.ensemble.stacking_folds import Parts
from ctr_helpers.evaluation import auc

SMALL = {"embedding_dim": 8, "hidden": (32, 16), "batch_size": 256, "learning_rate": 0.01, "max_epochs": 5}


@pytest.fixture(scope="module")
def shuffled():
    """A log whose labels nothing can predict."""
    log = simulate(8000)
    return log.features("all"), np.random.default_rng(0).permutation(log.y)


def test_with_shuffled_labels_only_the_leaky_protocol_beats_chance(shuffled):
    X, y = shuffled
    split = random_split(y)
    parts, stacker = Parts.of(X, y, split), Stacker({"dnn": SMALL, "deepfm": SMALL}, folds=2, grid=[(2, 0.3)])
    clean, leaky = stacker.fit(parts, {"": Recipe("smote")})[""], leaky_stack(stacker, parts)
    # The standard error of these AUCs is 0.02.
    assert auc(y[split.test], clean.test) == pytest.approx(0.5, abs=0.05)
    assert auc(y[split.test], leaky.unseen) == pytest.approx(0.5, abs=0.05)
    assert auc(parts.y, clean.members.train.mean(axis=1)) == pytest.approx(0.5, abs=0.05)
    assert auc(leaky.y, leaky.p) > 0.75
    assert leaky.y.mean() == 0.5 and leaky.y[leaky.synthetic].all()
    assert leaky.synthetic.mean() == pytest.approx(0.5 - y.mean() / (2 * (1 - y.mean())), abs=0.02)


@pytest.mark.parametrize(
    ("leaky", "rounded", "low", "high"),
    [(True, False, 0.85, 1), (True, True, 0.85, 1), (False, False, 0.45, 0.55)],
)
def test_one_xgboost_shows_the_same(shuffled, leaky, rounded, low, high):
    X, y = shuffled
    result = lone_xgboost(X, y, leaky, rounded, 0)
    assert low < auc(result["y"], result["p"]) < high
    assert result["y"].mean() == pytest.approx(0.5 if leaky else y.mean(), abs=0.002)


def test_nothing_but_the_demonstration_imports_the_leak():
    package = Path(ctr_helpers.__file__).parent
    imports = re.compile(r"ensemble\.leak\b|ensemble import [^\n]*\bleak\b")
    users = [path.name for path in package.rglob("*.py") if imports.search(path.read_text())]
    assert users == ["stacking_leak.py"]
