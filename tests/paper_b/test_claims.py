"""Each claim's sign and verdict, on predictions whose AUC is planted."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm

from ctr_helpers.evaluation import Comparison, Interval
from ctr_helpers.study.paper_b import claims, explaining, published
from ctr_helpers.study.paper_b.experiments import BEST, MEAN, STACK, Leads
from ctr_helpers.study.paper_b.published import CONTROL, PAPER, SELECTED, SMOTE, UNDER
from ctr_helpers.study.paper_b.trial import Scores

Y = np.arange(4000) % 2
NOISE = np.random.default_rng(0).normal(size=len(Y))


def planted(aucs):
    """Calibrated probabilities on a balanced test set."""
    gaps = {name: 2**0.5 * norm.ppf(area) for name, area in aucs.items()}
    return Comparison(Y, {name: expit(d * (NOISE + d * (Y - 0.5))) for name, d in gaps.items()}, resamples=60)


def arm(under=0.76, smote=0.95, rows=PAPER["rows"], recipe="paper"):
    comparison = planted({CONTROL: 0.75, UNDER: under, SMOTE: smote, SELECTED: smote})
    return claims.Arm(recipe, Scores(comparison, comparison.predictions), rows, recipe == "paper")


def leads(aucs):
    return Leads(planted(aucs), "name", "lead")


def check(finding, words):
    return next(check for check in finding.checks if words in check.what)


OURS = arm(recipe="ours")


@pytest.mark.parametrize(
    ("smote", "rows", "size", "verdict"),
    [
        (0.999, 20_000, "better", "holds"),
        (0.7, PAPER["rows"], "falls short", "not reproduced"),
        (0.7, 20_000, "short, on fewer rows", "undecided"),
    ],
)
def test_the_headline_is_judged_on_the_papers_recipe_alone(smote, rows, size, verdict):
    finding = claims.headline(arm(smote=smote, rows=rows), OURS)
    assert {check.size for check in finding.checks if not check.beside} == {size}
    assert finding.verdict == verdict
    assert check(finding, "our recipe").size == "compatible"


def test_a_stack_that_is_not_the_papers_decides_nothing():
    assert claims.headline(OURS, OURS).verdict == "no verdict"


@pytest.mark.parametrize(
    ("under", "smote", "direction", "size", "verdict"),
    [
        (0.76, 0.95, "confirmed", "compatible", "holds"),
        (0.76, 0.80, "confirmed", "falls short", "mixed"),
        (0.76, 0.70, "reversed", "falls short", "not reproduced"),
    ],
)
def test_smote_against_under_sampling(under, smote, direction, size, verdict):
    finding = claims.resampling(arm(under, smote), OURS)
    area = check(finding, "under-sampling: AUC")
    assert area.value == pytest.approx(smote - under, abs=0.015)
    assert (area.direction, area.size, finding.verdict) == (direction, size, verdict)
    assert check(finding, "accuracy").direction == direction


@pytest.mark.parametrize(
    ("rivals", "everything", "verdict"),
    [(0.7, 0.8, "holds"), (0.8, 0.8, "holds in part"), (0.9, 0.8, "mixed"), (0.9, 0.9, "not reproduced")],
)
def test_shap_against_other_selections(rivals, everything, verdict):
    others = dict.fromkeys(["Random", "Variance", "Mutual information"], rivals)
    finding = claims.selection(arm(), leads({"SHAP": 0.8, **others, "All features": everything}), None)
    assert check(finding, "variance").value == pytest.approx(0.8 - rivals, abs=0.01)
    assert finding.verdict == verdict


@pytest.mark.parametrize(("sign", "verdict"), [(1, "holds"), (-1, "not reproduced")])
def test_the_stack_and_its_base_models(sign, verdict):
    finding = claims.stacking(
        arm(),
        leads({STACK: 0.8, BEST: 0.8 - 0.03 * sign, MEAN: 0.7}),
        leads({"Whole stack": 0.8, "Without GDCN": 0.8 - 0.02 * sign, "Without DNN": 0.8 - 0.01 * sign}),
        planted({"DeepFM": 0.8, "DNN": 0.8 + 0.02 * sign, "GDCN": 0.8 + 0.02 * sign}),
    )
    assert check(finding, "without GDCN").value == pytest.approx(0.02 * sign, abs=0.003)
    assert check(finding, "DNN over DeepFM").value == pytest.approx(0.02 * sign, abs=0.003)
    assert finding.verdict == verdict


def test_the_overlap_with_the_published_ranking():
    theirs, others = PAPER["shap_ranking"], [f"other {n}" for n in range(10)]
    ranks = pd.DataFrame([range(1, 21), range(20, 0, -1)], columns=theirs + others)
    assert explaining.overlap(others[:3] + theirs + others[3:], ranks) == (7, 0, 10)


def test_the_published_figures_fit_a_balanced_test_set_only(monkeypatch):
    smote, under = published.errata()
    assert smote.recomputed == "accuracy 0.96; the three need 47% to 56% clicks"
    assert under.recomputed == "accuracy of at least 0.83"
    monkeypatch.setitem(PAPER, "click_rate", 0.5)
    assert published.errata() == []


@pytest.mark.parametrize(
    ("low", "high", "direction"),
    [(-0.005, 0.01, "confirmed"), (-0.05, 0.05, "open"), (-0.05, -0.02, "reversed")],
)
def test_only_a_narrow_interval_confirms_a_match(low, high, direction):
    assert OURS.match_check("", Interval((low + high) / 2, low, high), "").direction == direction
