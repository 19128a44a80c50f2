import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import norm, t
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_auc_score

from ctr_helpers.errors import InputError
from ctr_helpers.evaluation import Comparison, Estimate, auc, delong, grouped_auc, holm, reliability, scores
from ctr_helpers.evaluation.intervals import _weighted_aucs

quick = settings(max_examples=20, deadline=None, derandomize=True)


def tied_scores(seed, size=40):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(size) % 3 == 0).astype(int)
    return y, *(rng.integers(6, size=size) + y * shift for shift in (2, 1))


@quick
@given(st.integers(0, 10_000))
def test_delong_matches_the_quadratic_definition(seed):
    y, first, second = tied_scores(seed)
    pairs = [
        np.array([[(a > b) + (a == b) / 2 for b in p[y == 0]] for a in p[y == 1]]) for p in (first, second)
    ]
    covariance = sum(np.cov([m.mean(axis) for m in pairs]) / pairs[0].shape[1 - axis] for axis in (0, 1))
    difference, error = pairs[0].mean() - pairs[1].mean(), np.sqrt([1, -1] @ covariance @ [1, -1])
    assert delong(y, first, second) == pytest.approx(
        (difference, error, 2 * norm.sf(abs(difference) / error))
    )


def test_delong_finds_no_difference_between_equal_models():
    y, p, _ = tied_scores(0)
    assert delong(y, p, p) == (0, 0, 1)


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


@quick
@given(st.integers(0, 10_000))
def test_resampled_aucs_match_scikit_learn(seed):
    (y, p, _), rng = tied_scores(seed), np.random.default_rng(seed)
    user, times = rng.integers(9, size=len(y)), rng.integers(1, 4, size=(9, 35))
    expected = [roc_auc_score(y, p, sample_weight=column[user]) for column in times.T]
    assert _weighted_aucs(y == 1, np.ones(len(y)), p, user, times) == pytest.approx(expected)


def test_intervals_cover_the_truth_when_users_repeat():
    truth, by_user, by_row = norm.cdf(1 / np.sqrt(2)), [], []
    for seed in range(120):
        rng = np.random.default_rng(seed)
        y = rng.integers(2, size=100)
        user = np.repeat(np.arange(100), 6)
        p = (y + rng.normal(size=100))[user]
        for hits, groups in ((by_user, user), (by_row, None)):
            _, low, high = Comparison(y[user], {"m": p}, groups, resamples=60).auc("m").interval()
            hits.append(low < truth < high)
    assert 0.89 < np.mean(by_user) < 0.995
    assert np.mean(by_row) < 0.75


def test_with_no_sampling_noise_the_interval_is_students_over_seeds():
    seeds = np.array([0.70, 0.72, 0.71, 0.69])
    interval = Estimate(seeds, np.tile(seeds[:, None], 50)).interval()
    assert interval[1:] == pytest.approx(t.interval(0.95, 3, seeds.mean(), seeds.std(ddof=1) / 2))


def test_paired_intervals_agree_with_delong_for_one_seed():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=3000)
    first = y + rng.normal(size=3000)
    second = first + rng.normal(size=3000) / 3
    comparison = Comparison(y, {"first": first, "second": second}, resamples=1000)
    aucs = {name: comparison.auc(name) for name in comparison.predictions}
    value, low, high = (aucs["first"] - aucs["second"]).interval()
    difference, error, _ = delong(y, first, second)
    assert value == pytest.approx(difference)
    assert high - low == pytest.approx(2 * 1.96 * error, rel=0.08)


def test_scores_by_hand():
    result = scores(np.array([1, 0, 0, 1]), np.array([0.8, 0.6, 0.1, 0.4]), base_rate=0.25)
    loss = -np.log([0.8, 0.4, 0.9, 0.4]).mean()
    assert result == pytest.approx(
        {
            "AUC": 0.75,
            "accuracy": 0.5,
            "log loss": loss,
            "calibration error": (0.2 + 0.6 + 0.1 + 0.6) / 4,
            "relative log loss": loss / -np.log([0.25, 0.75]).mean(),
        }
    )


def test_reliability_matches_scikit_learn():
    rng = np.random.default_rng(0)
    p = expit(rng.normal(size=2000))
    y = (rng.random(2000) < p).astype(np.int8)
    observed, predicted = calibration_curve(y, p, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(reliability(y, p)[["observed", "predicted"]].T, [observed, predicted])


def test_one_class_is_a_clear_error():
    with pytest.raises(InputError, match="only one class"):
        auc(np.zeros(5), np.arange(5))


def test_weights_count_as_impressions():
    rng = np.random.default_rng(0)
    y, p, users = rng.integers(2, size=200), rng.integers(1, 9, size=200) / 10, rng.integers(20, size=200)
    weight = rng.integers(1, 6, size=200)
    each = np.repeat(np.arange(200), weight)
    counted = Comparison(y, {"m": p}, users, weight=weight)
    expanded = Comparison(y[each], {"m": p[each]}, users[each])
    assert counted.auc("m").interval() == pytest.approx(expanded.auc("m").interval())
    assert counted.log_loss("m") == pytest.approx(expanded.log_loss("m"))
    assert counted.calibration("m") == pytest.approx(expanded.calibration("m"))
    groups = [each[users[each] == user] for user in range(20)]
    within = np.average([auc(y[own], p[own]) for own in groups], weights=list(map(len, groups)))
    assert grouped_auc(y, p, users, weight) == pytest.approx(within)
