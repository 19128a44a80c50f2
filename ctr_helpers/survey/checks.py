"""Arithmetic that any published summary can be put through. A failed check alleges nothing.

Give numbers as printed, in quotes where a trailing zero or a "<" matters: "4.00", "<0.001".
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ctr_helpers.errors import InputError

Printed = str | float
RULES = ("rounding", "truncation")
HEAVY_TIES = 0.75  # the share of U's variance left when everyone gives one of two equally common answers


class Check(NamedTuple):
    subject: str
    question: str
    published: str
    recomputed: str
    consistent: bool | None  # None: the summary does not say enough to decide


def _parse(printed: Printed) -> tuple[Fraction, Fraction]:
    """A printed number, and the unit of its last digit."""
    text = np.format_float_positional(printed, trim="-") if isinstance(printed, float) else str(printed)
    text = text.strip("<% ")
    if not text.removeprefix("-").replace(".", "", 1).isdecimal():
        raise InputError(f"{printed!r} is not a number as a paper prints it, such as 4.15 or <0.001.")
    return Fraction(text), Fraction(1, 10 ** len(text.partition(".")[2]))


def _span(printed: Printed) -> tuple[float, float]:
    """The values that could have been printed so, by either rule."""
    value, unit = _parse(printed)
    if str(printed).strip().startswith("<"):
        return 0.0, float(value)
    return float(value - unit / 2), float(value + unit)


def _require_people(*sizes: int) -> None:
    if any(size < 1 or size != int(size) for size in sizes):
        raise InputError(f"Numbers of people and of items must be positive whole numbers, not {sizes}.")


def check_u(subject: str, u: float, n_first: int, n_second: int) -> Check:
    """U counts pairs of people, with half a point for a tie."""
    _require_people(n_first, n_second)
    pairs = n_first * n_second
    question = f"Is U possible for groups of {n_first} and {n_second}?"
    return Check(subject, question, f"{u:g}", f"0 to {pairs}", 0 <= u <= pairs and 2 * u == int(2 * u))


def p_range(u: float, n_first: int, n_second: int) -> tuple[float, float]:
    """The two-sided p that U gives with heavy ties, and with none."""
    pairs = n_first * n_second
    distance, spread = abs(u - pairs / 2), math.sqrt(pairs * (n_first + n_second + 1) / 12)
    tied = 2 * stats.norm.sf(distance / spread / math.sqrt(HEAVY_TIES))
    return tied, min(2 * stats.norm.sf((distance - 0.5) / spread), 1)


def check_p(subject: str, u: float, p: Printed, n_first: int, n_second: int) -> Check:
    """Ties only narrow U's distribution, so the two-sided p without ties is the largest that U gives."""
    question = "Does p follow from U?"
    if not check_u(subject, u, n_first, n_second).consistent:
        return Check(subject, question, str(p), "no p, as U is impossible", None)
    tied, untied = p_range(u, n_first, n_second)
    low, high = _span(p)
    recomputed = f"{untied:.2g} without ties, {tied:.2g} with heavy ties"
    if low > untied * 1.1:  # exact and approximate p differ by about this much
        # In a small study, an exact test of tied scores can give more.
        return Check(subject, question, str(p), recomputed, False if min(n_first, n_second) >= 10 else None)
    # A smaller p could come from still heavier ties, or from a one-sided test.
    return Check(subject, question, str(p), recomputed, True if high >= tied else None)


def _neighbours(value: Fraction, step: Fraction, bounds: tuple[int, int]) -> list[Fraction]:
    """The possible values on either side: multiples of `step`, within the bounds."""
    multiples = (side(value / step) * step for side in (math.floor, math.ceil))
    lowest, highest = map(Fraction, bounds)
    return sorted({min(max(exact, lowest), highest) for exact in multiples})


def _rules(printed: Printed, step: Fraction, bounds: tuple[int, int]) -> list[str]:
    """The rules under which a possible value is printed so (the GRIM test)."""
    value, unit = _parse(printed)
    near = _neighbours(value, step, bounds)
    rounds = any(abs(exact - value) <= unit / 2 for exact in near)
    truncates = any(0 <= abs(exact) - abs(value) < unit and exact * value >= 0 for exact in near)
    return [rule for rule, fits in zip(RULES, (rounds, truncates), strict=True) if fits]


def _granular(
    values: Mapping[str, Printed], question: str, step: Fraction, bounds: tuple[int, int]
) -> list[Check]:
    checks = []
    for subject, printed in values.items():
        rules, (value, unit) = _rules(printed, step, bounds), _parse(printed)
        digits = len(str(unit.denominator))
        near = " or ".join(f"{float(exact):.{digits}f}" for exact in _neighbours(value, step, bounds))
        recomputed = f"{near}; fits by {' or '.join(rules) or 'no rule'}"
        checks.append(Check(subject, question, str(printed), recomputed, bool(rules)))
    return checks


def check_means(
    means: Mapping[str, Printed], n: int, items: int = 1, scale: tuple[int, int] = (1, 5)
) -> list[Check]:
    """Can each mean come from n people who answered every item, and do all follow one rounding rule?"""
    _require_people(n, items)
    step = Fraction(1, n * items)
    checks = _granular(means, f"Can this mean come from {n} people and {items} items?", step, scale)
    if len(means) > 1:
        fits = {rule: sum(rule in _rules(mean, step, scale) for mean in means.values()) for rule in RULES}
        found = ", ".join(f"{rule} gives {count}" for rule, count in fits.items())
        question = "Does one rounding rule give them all?"
        checks.append(Check("All means", question, f"{len(means)} means", found, len(means) in fits.values()))
    return checks


def check_percentages(percentages: Mapping[str, Printed], n: int) -> list[Check]:
    """Is each percentage a count out of n?"""
    _require_people(n)
    return _granular(percentages, f"Is this percentage a count out of {n}?", Fraction(100, n), (0, 100))


def sizes_that_fit(percentages: Mapping[str, Printed], largest: int) -> list[int]:
    """The numbers of people, up to `largest`, of whom every percentage could be a count."""
    sizes = range(1, largest + 1)
    return [n for n in sizes if all(check.consistent for check in check_percentages(percentages, n))]


def check_chi_square(subject: str, counts: ArrayLike, chi_square: Printed, p: Printed) -> list[Check]:
    """Does the statistic follow from the table, with or without Yates' correction, and p from it?"""
    try:
        plain, corrected = (stats.chi2_contingency(counts, correction=yates) for yates in (False, True))
    except ValueError as error:
        raise InputError(f"{subject}: the counts give no chi-square. {error}") from error
    low, high = _span(chi_square)
    follows = any(low <= result.statistic <= high for result in (plain, corrected))
    p_high, p_low = stats.chi2.sf([low, high], plain.dof)
    p_follows = bool(_span(p)[0] <= p_high and p_low <= _span(p)[1])
    implied = stats.chi2.sf(float(_parse(chi_square)[0]), plain.dof)
    question = "Does chi-square follow from the counts?"
    return [
        Check(subject, question, str(chi_square), f"{plain.statistic:.3f}", follows),
        Check(subject, "Does p follow from the published chi-square?", str(p), f"{implied:.3f}", p_follows),
    ]
