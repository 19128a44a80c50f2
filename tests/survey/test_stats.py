"""Each statistic against an independent answer, and its error rates by simulation."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats

from ctr_helpers.survey import analyse_survey, load_design, simulate_responses, stats
from ctr_helpers.survey.power import participants_needed, power
from ctr_helpers.survey.simulate import planted_effects

DESIGN = load_design()


def pairs_won(first, second):
    return sum((a > b) + (a == b) / 2 for a in first for b in second)


@pytest.fixture(scope="module")
def pingouin():
    import pingouin

    return pingouin


@pytest.mark.parametrize("seed", range(5))
def test_u_p_and_effect_agree_with_counting_and_pingouin(seed, pingouin):
    rng = np.random.default_rng(seed)
    first, second = rng.integers(1, 6, 23) + 0.0, rng.integers(1, 5, 31) + 0.0
    u, p = stats.mann_whitney(first, second)
    oracle = pingouin.mwu(first, second).iloc[0]
    assert u == pairs_won(first, second)
    assert p == pytest.approx(oracle["p_val"])
    assert stats.rank_biserial(u, 23, 31).value == pytest.approx(oracle["RBC"])
    welch = scipy_stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert stats.mean_difference(first, second)[1:] == pytest.approx(tuple(welch))


@pytest.mark.parametrize("n", [1, 2, 5, 10])
def test_small_tied_groups_get_the_exact_p(n):
    scores = np.array([5, 5, 4, 4, 3, 4, 3, 3, 2, 2, 1.0])
    splits = [list(chosen) for chosen in combinations(range(11), n)]
    distances = np.array([abs(pairs_won(scores[s], np.delete(scores, s)) - n * (11 - n) / 2) for s in splits])
    assert stats.mann_whitney(scores[:n], scores[n:])[1] == pytest.approx(np.mean(distances >= distances[0]))


def test_identical_and_separated_groups():
    assert stats.mann_whitney(np.full(12, 3.0), np.full(12, 3.0)) == (72, 1)
    top, bottom = stats.rank_biserial(144, 12, 12), stats.rank_biserial(0, 12, 12)
    assert top.value == top.high == 1 and 0.4 < top.low < 0.9
    assert bottom.high == pytest.approx(-top.low)


def test_alpha_and_its_interval_agree_with_pingouin(pingouin):
    rng = np.random.default_rng(0)
    items = pd.DataFrame(rng.normal(size=(60, 1)) + rng.normal(size=(60, 4)))
    alpha, interval = pingouin.cronbach_alpha(items)
    assert stats.cronbach_alpha(items) == pytest.approx((alpha, *interval), abs=6e-4)
    gaps = items.mask(rng.random((60, 4)) < 0.3)
    found, (alpha, interval) = stats.cronbach_alpha(gaps), pingouin.cronbach_alpha(gaps)
    assert found.value == pytest.approx(alpha) and found.low < interval[0]  # pingouin counts every row
    assert np.isnan(stats.cronbach_alpha(pd.DataFrame({"a": [3, 1, 3, 2], "b": [3, 1, None, 2]})).value)
    assert np.isnan(stats.cronbach_alpha(items[[0]]).value)
    assert np.isnan(stats.cronbach_alpha(items * 0).value)


def test_balance_picks_its_test_by_the_expected_counts():
    gender = stats.association([[12, 13], [11, 10]])
    assert gender.test == "chi-square"
    assert gender.chi_square == pytest.approx(46 * (12 * 10 - 13 * 11) ** 2 / (23 * 23 * 25 * 21))
    assert stats.association([[4, 0], [0, 4], [0, 0]])[2:] == (pytest.approx(2 / 70), "Fisher's exact")
    # Of the 924 ways to choose a group of six from 4 + 4 + 4, 36 are as uneven as (4, 2, 0).
    sparse = stats.association([[4, 0], [2, 2], [0, 4]])
    assert sparse.test == "permutation" and sparse.p == pytest.approx(36 / 924, abs=0.006)
    assert np.isnan(stats.association([[5, 5], [0, 0]]).p)


def trials(count, per_group, effects):
    """Composite scores of many independent trials, as (treatment or control, trial, person, construct)."""
    scores = analyse_survey(simulate_responses(count * per_group, effects))["scores"]
    groups = [scores.loc[scores["group"] == group, list(DESIGN.titles.values())] for group in DESIGN.groups]
    return np.reshape(groups, (2, count, per_group, -1))


def each_test(scores):
    """U and p, as (trial, construct)."""
    first, second = scores.swapaxes(2, 3)
    return np.vectorize(stats.mann_whitney, signature="(n),(n)->(),()")(first, second)


def test_false_positives_stay_at_five_percent():
    _, p = each_test(trials(1000, 23, {})[..., :4])
    assert p.size == 4000 and 0.04 < np.mean(p < 0.05) < 0.06  # three standard errors either way
    any_finding = [(stats.holm(trial) < 0.05).any() for trial in p]
    assert 0.03 < np.mean(any_finding) < 0.07  # without Holm's correction it is 0.18


def test_planted_effects_are_recovered_with_the_promised_power():
    effects = {"relevance": 0.7, "intention": -0.7}
    truth = np.array(list(planted_effects(effects, DESIGN).values())[:3])
    assert truth[0] > 0.3 and truth[1] < -0.3 and truth[2] == 0
    n = participants_needed(truth[0], DESIGN.tests)
    u, p = each_test(trials(400, n, effects)[..., :3])
    effect, low, high = np.vectorize(stats.rank_biserial)(u, n, n)
    assert effect.mean(axis=0) == pytest.approx(truth, abs=0.02)
    assert 0.93 < np.mean((low <= truth) & (truth <= high)) < 0.975
    assert np.mean(p[:, :2] < 0.05 / DESIGN.tests) == pytest.approx(0.8, abs=0.05)


def test_verdicts_follow_holm_over_every_pair_of_groups(pingouin):
    design = DESIGN.model_dump() | {"groups": ["a", "b", "c"]}
    export = simulate_responses(60, {"relevance": 1.5, "message": -1.5, "explanation": 1.5}, design)
    table = analyse_survey(export, design)["comparisons"]
    tested = table.dropna(subset="p")
    assert len(tested) == 12 and set(table["verdict"].drop(tested.index)) == {"descriptive"}
    assert tested["Holm p"].tolist() == pytest.approx(
        pingouin.multicomp(tested["p"].to_numpy(), method="holm")[1]
    )
    assert (tested["verdict"] != "inconclusive").equals(tested["Holm p"] < 0.05)
    verdicts = tested[tested["first"] == "a"].groupby("construct")["verdict"].agg(list)
    assert verdicts["Ad relevance"] == ["a higher"] * 2 and verdicts["Message quality"] == [
        "b higher",
        "c higher",
    ]


@pytest.mark.parametrize(("shift", "n"), [(0, 30), (0.5, 23), (0.8, 40), (1.5, 12)])
def test_power_formula_agrees_with_simulation(shift, n):
    first, second = np.random.default_rng(0).normal(size=(2, 4000, n))
    found = scipy_stats.mannwhitneyu(first + shift, second, axis=1).pvalue < 0.05
    effect = 2 * scipy_stats.norm.cdf(shift / 2**0.5) - 1
    assert power(effect, n) == pytest.approx(found.mean(), abs=0.025)


def test_needed_size_is_the_smallest_that_suffices():
    n = participants_needed(0.3, tests=4)
    assert power(0.3, n - 1, 4) < 0.8 <= power(0.3, n, 4)
