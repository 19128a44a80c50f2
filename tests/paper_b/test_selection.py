import numpy as np
import pandas as pd
from sklearn.metrics import mutual_info_score

from ctr_helpers.study.paper_b import selection

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({f"has {n}": RANDOM.integers(n, size=3000) for n in (2, 40, 7, 4)}).astype("category")
Y = (RANDOM.random(3000) < 0.1 + 0.3 * (X["has 4"] == 1) + 0.1 * (X["has 2"] == 1)).to_numpy(np.int8)


def test_variance_orders_fields_by_their_number_of_values():
    assert selection.by_variance(X) == ["has 40", "has 7", "has 4", "has 2"]


def test_mutual_information_agrees_with_the_contingency_tables():
    expected = sorted(X, key=lambda name: -mutual_info_score(X[name], Y))
    assert selection.by_mutual_information(X, Y, 0) == expected
    assert expected[0] == "has 4"


def test_mutual_information_reads_numbers_and_ignores_a_row_id():
    more = X.assign(row=pd.Categorical(range(len(X))), number=RANDOM.normal(3.0 * Y))
    ranking = selection.by_mutual_information(more, Y, 0)
    assert (ranking[0], ranking[-1]) == ("number", "row")


def test_random_rankings_follow_their_seed():
    rankings = [selection.at_random(X, seed) for seed in range(40)]
    assert rankings[0] == selection.at_random(X, 0)
    assert all(sorted(ranking) == sorted(X) for ranking in rankings)
    assert {ranking[0] for ranking in rankings} == set(X)
