from copy import deepcopy
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal

import numpy as np
import pytest
from scipy import stats

from ctr_helpers.errors import InputError
from ctr_helpers.study.user_study.claims import PublishedStudy
from ctr_helpers.survey import checks


@pytest.mark.parametrize(
    ("u", "possible"), [(0, True), (264.5, True), (529, True), (542, False), (9.3, False)]
)
def test_u(u, possible):
    assert checks.check_u("", u, 23, 23).consistent is possible


@pytest.mark.parametrize(
    ("u", "p", "follows"),
    [
        (435, "0.014", False),
        (435, "0.0002", True),
        (94, "<0.001", True),
        (300, "0.01", None),
        (542, "0.5", None),
    ],
)
def test_p(u, p, follows):
    assert checks.check_p("", u, p, 23, 23).consistent is follows


@pytest.mark.parametrize(("n", "items"), [(7, 1), (23, 3)])
def test_means_agree_with_listing_every_total(n, items):
    exact = [Decimal(total) / (n * items) for total in range(n * items, 5 * n * items + 1)]
    possible = {
        str(mean.quantize(Decimal("0.01"), rule)) for mean in exact for rule in (ROUND_HALF_UP, ROUND_DOWN)
    }
    for printed in (f"{hundredths / 100:.2f}" for hundredths in range(90, 511)):
        assert checks.check_means({"": printed}, n, items)[0].consistent == (printed in possible), printed


def test_a_true_summary_never_fails():
    rng = np.random.default_rng(0)
    for _ in range(150):
        n, m = map(int, rng.integers(3, 40, 2))
        first, second = rng.integers(1, 6, (n, 3)).mean(1), rng.integers(1, 5, (m, 3)).mean(1)
        u, p = stats.mannwhitneyu(first, second)
        counts = rng.integers(1, 20, (2, rng.integers(2, 5)))
        chi_square = stats.chi2_contingency(counts)
        found = [
            checks.check_u("", u, n, m),
            checks.check_p("", u, f"{p:.3f}", n, m),
            *checks.check_means({"": f"{first.mean():.2f}"}, n, 3),
            *checks.check_percentages({"": f"{100 * np.mean(first > 3):.1f}%"}, n),
            *checks.check_chi_square("", counts, f"{chi_square.statistic:.2f}", f"{chi_square.pvalue:.3f}"),
        ]
        assert [check for check in found if check.consistent is False] == []


def test_bad_input_is_named():
    with pytest.raises(InputError, match="'high' is not a number"):
        checks.check_means({"": "high"}, 10)
    with pytest.raises(InputError, match="positive whole"):
        checks.check_percentages({"": 50}, 0)


def test_paper_a():
    paper = PublishedStudy.of_paper_a()
    failed = paper.checks().query("consistent == 'no'").set_index(["subject", "published"])["recomputed"]
    assert failed["Intention", "542"] == failed["Message quality", "548"] == "0 to 529"
    assert failed["Relevance", "0.014"].startswith("0.00019")
    assert failed["Age", "0.542"] == "0.404"
    assert ("All means", "10 means") in failed
    assert sum(subject.startswith("Factor") for subject, _ in failed.index) == 6
    assert paper.sizes_that_fit_the_factors()[0] == 13
    doubtful = [erratum.where for erratum in paper.errata() if erratum.changes_a_conclusion != "no"]
    assert doubtful == ["User study: U of intention", "User study: U of message quality"]
    assert paper.finding().verdict == "not testable" and "2 of its 5 test statistics" in paper.finding().found


# A summary that adds up: 20 people a group, U = 310 gives p = 0.003, and both tables are level.
SOUND = {
    "group_sizes": [20, 20],
    "gender": {
        "counts": {"a": [10, 10], "b": [10, 10]},
        "percent": {"a": [50, 50]},
        "chi2": "0.00",
        "p": "1.00",
    },
    "age": {"counts": {"young": [9, 10], "old": [11, 10]}, "chi2": "0.10", "p": "0.75"},
    "items_per_construct": 1,
    "constructs": {"trust": {"means": [4.05, 3.15], "U": 310, "p": "0.003"}},
    "factor_percent": {"brand": 62.5, "price": 25.0},
}


@pytest.mark.parametrize(
    ("path", "change", "grades"),
    [
        ("age", {}, []),
        ("constructs.trust", {"U": 401}, ["perhaps"]),
        ("constructs.trust", {"p": "0.03"}, ["no"]),
        ("constructs.trust", {"p": "0.30"}, ["yes"]),
        ("constructs.trust", {"U": 210}, ["yes"]),
        ("constructs.trust", {"means": [4.03, 3.15]}, ["no"]),
        ("constructs.trust", {"means": [4.03, 4.02]}, ["perhaps"]),
        ("age", {"p": "0.60"}, ["no"]),
        ("age", {"counts": {"young": [2, 18], "old": [18, 2]}}, ["yes"]),
        ("gender.percent", {"a": [52, 50]}, ["no"]),
        ("factor_percent", {"brand": 61.5}, ["no"]),
        ("factor_percent", {"brand": 26.0}, ["perhaps"]),
    ],
)
def test_a_planted_slip_is_graded_by_what_it_would_change(path, change, grades):
    part = summary = deepcopy(SOUND)
    for key in path.split("."):
        part = part[key]
    part.update(change)
    paper = PublishedStudy(summary)
    assert [erratum.changes_a_conclusion for erratum in paper.errata()] == grades
    assert paper.finding().verdict == "not testable"
