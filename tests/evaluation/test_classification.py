import numpy as np
import pytest
import statsmodels.api as sm
from sklearn import metrics

from ctr_helpers.evaluation import classification, log_loss, ratio_of_sums


@pytest.mark.parametrize("seed", range(10))
def test_scores_match_scikit_learn_and_imply_their_own_click_rate(seed):
    random = np.random.default_rng(seed)
    p = random.beta(1, random.uniform(0.5, 3), 500)
    y = (random.random(500) < p).astype(int)
    expected = [
        score(y, p > 0.5) for score in (metrics.accuracy_score, metrics.precision_score, metrics.recall_score)
    ]
    accuracy, precision, recall = expected
    assert [own.value for own in classification.threshold_scores(y, p).values()] == pytest.approx(expected)
    assert log_loss(y, p) == pytest.approx(metrics.log_loss(y, p))
    assert classification.implied_accuracy(precision, recall, y.mean()).value == pytest.approx(accuracy)
    assert classification.implied_click_rate(*expected).value == pytest.approx(y.mean())
    assert classification.lowest_accuracy(precision, y.mean()) <= accuracy
    rounded = classification.implied_click_rate(*np.round(expected, 2), rounding=0.005)
    assert rounded.low <= y.mean() <= rounded.high


def test_precision_is_undefined_when_no_click_is_predicted():
    scores = classification.threshold_scores(np.array([0, 0, 1]), np.full(3, 0.2))
    assert np.isnan(scores["precision"].value) and scores["recall"].value == 0


def test_the_interval_by_user_is_the_cluster_robust_one():
    random = np.random.default_rng(0)
    users = random.integers(40, size=600)
    values = random.normal(size=40)[users] + random.normal(size=600)
    fit = sm.OLS(values, np.ones(600)).fit(
        cov_type="cluster", cov_kwds={"groups": users, "use_correction": False}
    )
    assert ratio_of_sums(values, np.ones(len(values)), users) == pytest.approx(
        (values.mean(), *fit.conf_int()[0])
    )
