from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from ctr_helpers.data import (
    cold_start_groups,
    demo_users,
    history,
    random_split,
    read_log,
    simulate,
    simulate_rows,
    time_split,
)
from ctr_helpers.errors import InputError


@pytest.fixture(scope="module")
def log():
    return simulate(12_000)


@pytest.mark.parametrize("window", [3, 14])
def test_history_against_plain_loops(log, monkeypatch, window):
    monkeypatch.setattr(history, "WINDOW", window)
    X = log.features("history")
    for row in np.random.default_rng(0).choice(len(log), 60):
        day = log.periods[row]
        earlier = (log.periods < day) & (log.periods >= day - window)
        for role, codes in (("user", log.users), ("ad", log.ads)):
            own = earlier & (codes == codes[row])
            expected = [np.nan] * 3
            if day:
                expected = [
                    np.log((own.sum() + 0.2) / (min(day, window) + 1)),
                    np.log((log.y[own].sum() + 1) / (own.sum() * log.y[earlier].mean() + 1)),
                    np.log(1 + np.sum(own & (log.periods == day - 1))),
                ]
            np.testing.assert_allclose([X[f"{role}:{part}"][row] for part in history.PARTS], expected)


def test_no_feature_depends_on_its_own_label_or_on_later_rows(log):
    X, so_far = log.features("history"), log.periods <= 5
    flipped = replace(log, y=np.where(log.periods >= 5, 1 - log.y, log.y)).features("history")
    pd.testing.assert_frame_equal(flipped[so_far], X[so_far])
    assert not flipped.equals(X)
    shorter = read_log(simulate_rows(len(log))[so_far]).features("history")
    pd.testing.assert_frame_equal(shorter.astype(object), X[so_far].astype(object))


def test_history_can_leave_out_the_test_rows(log):
    split, y = random_split(log.y), log.y.copy()
    y[split.test] = 1 - y[split.test]
    first, second = (each.features("history", history_from=split.seen) for each in (log, replace(log, y=y)))
    pd.testing.assert_frame_equal(first, second)


def test_history_does_not_grow_with_the_log(log):
    old_ads = np.isin(log.ads, log.ads[log.periods == 0])
    rate = np.exp(log.features("history")["ad:impressions"])[old_ads].groupby(log.periods[old_ads]).mean()
    assert rate[9] / rate[4] < 1.2  # a running count would give 2.25


def test_list_fields():
    tags = ["a, b (x, y)", "b (x, y)", None, "['c', 'a']"]
    X = read_log(pd.DataFrame({"click": [0, 1, 0, 1], "tags": tags}), types={"tags": "list"}).features()
    assert X["tags:count"].tolist() == [2, 1, 0, 2]
    assert X["tags:set"].dropna().tolist() == ["a|b (x, y)", "b (x, y)", "a|c"]
    assert X["tags:has a"].tolist() == ["yes", "no", "no", "yes"]


@pytest.mark.parametrize("seed", range(5))
def test_random_split_is_a_stratified_partition(seed):
    y = (np.random.default_rng(seed).random(5000) < 0.04).astype(int)
    split = random_split(y, seed)
    assert sorted(np.concatenate(split)) == list(range(5000))
    for rows, share in zip(split, (0.72, 0.08, 0.2), strict=True):
        assert abs(len(rows) - share * 5000) <= 2
        assert abs(y[rows].sum() - share * y.sum()) <= 1
    assert not np.array_equal(split.test, random_split(y, seed + 1).test)
    assert list(map(len, random_split(y, seed, 0.1, 0.1))) == pytest.approx([4000, 500, 500], abs=2)


def test_splits_that_cannot_be_made(log):
    with pytest.raises(InputError, match="0 of 50 rows are with a click"):
        random_split(np.zeros(50))
    with pytest.raises(InputError, match="cannot be split by time"):
        time_split(log.take(np.flatnonzero(log.periods == 2)))
    with pytest.raises(InputError, match="test rows .* only one class"):
        time_split(replace(log, y=log.y * (log.periods < 9)))


def test_time_split_and_cold_start_groups(log):
    shuffled = log.take(np.random.default_rng(0).permutation(len(log)))
    split = time_split(shuffled)
    assert [set(shuffled.periods[rows]) for rows in split] == [set(range(8)), {8}, {9}]
    groups = cold_start_groups(shuffled, split)
    for group, column in (("new users", "user_id"), ("new ads", "ad_id")):
        first_day = pd.Series(shuffled.periods).groupby(shuffled.frame[column]).transform("min")
        assert groups[group].tolist() == (first_day[split.test] == 9).tolist()
        assert 0.05 < groups[group].mean() < 0.5


def test_two_periods_validate_on_the_latest_training_rows(log):
    short = log.take(np.flatnonzero(log.periods < 2))
    train, valid, test = (short.times[rows] for rows in time_split(short))
    assert train.max() <= valid.min() <= valid.max() < test.min()
    assert len(valid) == pytest.approx(len(train) / 9, abs=2)


def test_the_simulator_tells_the_truth(log):
    p = log.true_probability
    for rows in np.array_split(np.argsort(p), 10):
        assert abs(log.y[rows].sum() - p[rows].sum()) < 4 * np.sqrt(p[rows].sum())
    assert p[log.periods == 0].mean() > p[log.periods == 9].mean() + 0.01
    assert np.bincount(log.users).max() > 20 * np.median(np.bincount(log.users))
    assert simulate_rows(200, 1).equals(simulate_rows(200, 1))
    assert not simulate_rows(200, 1).equals(simulate_rows(200, 2))


def test_the_simulator_has_interactions_that_a_linear_model_misses(log):
    X, (train, _, test) = (
        log.features(["slot", "device_type", "interest", "category"]).astype(str),
        random_split(log.y),
    )

    def score(frame):
        design = pd.get_dummies(frame).to_numpy(float)
        model = LogisticRegression().fit(design[train], log.y[train])
        return roc_auc_score(log.y[test], model.decision_function(design[test]))

    crossed = X.assign(pair=X["slot"] + X["device_type"], match=X["interest"] == X["category"])
    assert score(crossed) > score(X) + 0.05


def test_demo_users_are_new_but_of_the_same_world(log):
    users = demo_users(50)
    assert not users["user_id"].isin(log.frame["user_id"]).any()
    assert all(users[name].isin(log.frame[name]).mean() > 0.9 for name in users.columns[1:])
