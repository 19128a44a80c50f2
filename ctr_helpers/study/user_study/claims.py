"""Paper A's user study. Its responses are not public, so only its arithmetic can be checked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, Self

import pandas as pd
from scipy.stats import chi2_contingency

from ctr_helpers.report.ledger import Erratum, Finding
from ctr_helpers.study.quoted import published
from ctr_helpers.survey import checks
from ctr_helpers.survey.checks import Check
from ctr_helpers.survey.stats import LEVEL

GROUPS = ("treatment", "control")
Grade = Literal["no", "perhaps", "yes"]


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _p(construct: Mapping[str, Any]) -> str:
    return str(construct["p"]) if "p" in construct else f"<{construct['p_below']}"


def _failed(found: list[Check]) -> list[Check]:
    return [check for check in found if check.consistent is False]


def _erratum(where: str, stated: str, recomputed: str, grade: Grade, why: str) -> Erratum:
    return Erratum("A", f"User study: {where}", stated, recomputed, grade, why)


@dataclass(frozen=True, repr=False)
class PublishedStudy:
    """A summary in the form that published.yaml gives paper A's. Pairs are treatment, then control."""

    summary: Mapping[str, Any]

    @classmethod
    def of_paper_a(cls) -> Self:
        return cls(published()["paper_a"]["survey"])

    def __repr__(self) -> str:
        return f"Published study of {len(self._constructs)} constructs, with groups of {self._sizes}"

    @property
    def _sizes(self) -> list[int]:
        return self.summary["group_sizes"]

    @property
    def _constructs(self) -> dict[str, Mapping[str, Any]]:
        return {_title(name): construct for name, construct in self.summary["constructs"].items()}

    def _balance(self, name: str) -> list[Check]:
        test = self.summary[name]
        return checks.check_chi_square(_title(name), list(test["counts"].values()), test["chi2"], test["p"])

    def _genders(self) -> list[Check]:
        shares = {
            f"{_title(gender)}, {group}": share
            for gender, pair in self.summary["gender"]["percent"].items()
            for group, share in zip(GROUPS, pair, strict=True)
        }
        return checks.check_percentages(shares, self._sizes[0])

    def _us(self) -> list[Check]:
        return [checks.check_u(name, c["U"], *self._sizes) for name, c in self._constructs.items()]

    def _ps(self) -> list[Check]:
        return [checks.check_p(name, c["U"], _p(c), *self._sizes) for name, c in self._constructs.items()]

    def _means(self) -> list[Check]:
        means = {
            f"{name}, {group}": f"{mean:.2f}"
            for name, construct in self._constructs.items()
            for group, mean in zip(GROUPS, construct["means"], strict=True)
        }
        return checks.check_means(means, self._sizes[0], self.summary["items_per_construct"])

    def _factors(self) -> list[Check]:
        shares = {f"Factor: {name}": share for name, share in self.summary["factor_percent"].items()}
        return checks.check_percentages(shares, sum(self._sizes))

    def checks(self) -> pd.DataFrame:
        """Every figure put through every check."""
        balance = [*self._balance("gender"), *self._balance("age"), *self._genders()]
        table = pd.DataFrame([*balance, *self._us(), *self._ps(), *self._means(), *self._factors()])
        table["consistent"] = table["consistent"].map({True: "yes", False: "no", None: "cannot tell"})
        return table

    def sizes_that_fit_the_factors(self) -> list[int]:
        """The numbers of people, up to the study's size, of whom every factor percentage could be a count."""
        return checks.sizes_that_fit(self.summary["factor_percent"], sum(self._sizes))

    def errata(self) -> list[Erratum]:
        """The failed checks, each graded by whether the recomputed figure would say something else."""
        return [*self._test_errata(), *self._balance_errata(), *self._rounding_errata()]

    def _test_errata(self) -> Iterator[Erratum]:
        for check in _failed(self._us()):
            why = "Significance rests on this U, unless it is only misprinted."
            possible = f"{check.recomputed}, for groups of {self._sizes[0]} and {self._sizes[1]}"
            yield _erratum(f"U of {check.subject.lower()}", check.published, possible, "perhaps", why)
        for check in self._ps():
            if check.subject in [failed.subject for failed in _failed(self._us())]:
                continue
            tied, untied = checks.p_range(self._constructs[check.subject]["U"], *self._sizes)
            claimed = float(check.published.lstrip("<")) <= LEVEL
            where = f"p of {check.subject.lower()}"
            if tied / 2 > LEVEL if claimed else untied < LEVEL:  # halved, in case the test was one-sided
                why = f"The two lie on different sides of {LEVEL}."
                yield _erratum(where, check.published, check.recomputed, "yes", why)
            elif check.consistent is False:
                why = f"Both lie on the same side of {LEVEL}."
                yield _erratum(where, check.published, check.recomputed, "no", why)

    def _balance_errata(self) -> Iterator[Erratum]:
        for name in ("gender", "age"):
            if _failed(self._balance(name)):
                test = self.summary[name]
                ours = chi2_contingency(list(test["counts"].values()), correction=False)
                same = (ours.pvalue < LEVEL) == (float(test["p"]) < LEVEL)
                yield _erratum(
                    f"balance of {name}",
                    f"chi-square {test['chi2']}, p {test['p']}",
                    f"chi-square {ours.statistic:.3f}, p {ours.pvalue:.3f}",
                    "no" if same else "yes",
                    f"The two p lie on {'the same side' if same else 'different sides'} of {LEVEL}.",
                )
        if failed := _failed(self._genders()):
            stated = f"{failed[0].subject}: {failed[0].published}%"
            recomputed = f"{len(failed)} are no count out of {self._sizes[0]}"
            yield _erratum("gender percentages", stated, recomputed, "no", "The test uses the counts.")

    def _rounding_errata(self) -> Iterator[Erratum]:
        """A figure that no count gives is less than one step from one that does."""
        if failed := _failed(self._means()):
            step = 1 / (self._sizes[0] * self.summary["items_per_construct"])
            gap = min(
                abs(first - second) for first, second in (c["means"] for c in self._constructs.values())
            )
            why = f"Possible means are {step:.3f} apart, and the groups differ by {gap:.2f} or more."
            stated, recomputed = failed[-1].published, f"from whole answers, {failed[-1].recomputed}"
            yield _erratum("means", stated, recomputed, "no" if gap > 2 * step else "perhaps", why)
        if failed := _failed(self._factors()):
            people, shares = sum(self._sizes), sorted(self.summary["factor_percent"].values())
            gap = min((higher - lower for lower, higher in pairwise(shares)), default=100)
            recomputed = f"{len(failed)} are no count out of {people}"
            if sizes := self.sizes_that_fit_the_factors():
                recomputed += f"; all could be counts out of {sizes[0]}"
            grade: Grade = "no" if gap > 2 * 100 / people else "perhaps"
            why = f"One person is {100 / people:.1f} points, and the factors lie {gap:.1f} or more apart."
            yield _erratum(
                "factor percentages", ", ".join(c.published for c in failed), recomputed, grade, why
            )

    def finding(self) -> Finding:
        """Nothing here rests on responses: a new trial, with other ads and people, is a result of its own."""
        found = (
            f"This takes participants, and the responses of the paper's {sum(self._sizes)} are not public."
        )
        if impossible := len(_failed(self._us())):
            found += (
                f" As printed, {impossible} of its {len(self._constructs)} test statistics are impossible for"
                " its group sizes; the errata list them."
            )
        return Finding("A", "People prefer the framework's ads to random ones", found)
