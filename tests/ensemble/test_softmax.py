from itertools import product

import numpy as np
import pytest
from scipy.special import expit

from ctr_helpers.ensemble import make_model, softmax_weights
from ctr_helpers.errors import InputError


@pytest.mark.parametrize("truth", [(0.6, 0.3, 0.1), (1, 0, 0)])
def test_gradient_descent_matches_a_grid_search(truth):
    rng = np.random.default_rng(0)
    members = expit(rng.normal(-1, 1.5, size=(5000, 3)))
    y = rng.random(5000) < members @ truth

    def loss(weights):
        return -np.log(np.where(y, members @ weights, 1 - members @ weights)).mean()

    grid = [np.array([a, b, 50 - a - b]) / 50 for a, b in product(range(51), repeat=2) if a + b <= 50]
    best, weights = min(grid, key=loss), softmax_weights(members, y)
    assert weights.sum() == pytest.approx(1)
    assert weights == pytest.approx(best, abs=0.02)
    assert loss(weights) < loss(best) + 1e-4


def test_unknown_models_and_settings_name_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'fibinet_tr'"):
        make_model("fibnet_tr")
    with pytest.raises(InputError, match="Did you mean 'dropout'"):
        make_model("ensemble", drop_out=0.1)
