from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal

import numpy as np
import pytest
from scipy import stats

from ctr_helpers.errors import InputError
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
    from ctr_helpers.report import published
    from ctr_helpers.study.user_study import claims, paper_checks

    found = [check for group in paper_checks().values() for check in group]
    failed = {
        (check.subject, check.published): check.recomputed for check in found if check.consistent is False
    }
    assert failed["Intention", "542"] == failed["Message quality", "548"] == "0 to 529"
    assert failed["Relevance", "0.014"].startswith("0.00019")
    assert failed["Age", "0.542"] == "0.404"
    assert ("All means", "10 means") in failed
    assert sum(subject.startswith("Factor") for subject, _ in failed) == 6
    assert checks.sizes_that_fit(published()["paper_a"]["survey"]["factor_percent"], 46)[0] == 13
    about_people = [claim for claim in claims() if claim.size != "published figures"]
    assert {(claim.verdict, claim.ours) for claim in about_people} == {
        ("not testable without participants", "")
    }
