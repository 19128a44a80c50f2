"""A paper's claim beside our evidence, with a verdict that follows from a stated rule."""

from dataclasses import dataclass, replace

from ctr_helpers.evaluation import Interval

HOLDS, FAILS, INCONCLUSIVE = "holds", "does not hold", "inconclusive at this size"
UNTESTABLE, NO_VERDICT = "not testable without participants", "no verdict: simulated data"
RULES = {
    "A claimed gain": (
        "holds if our 95% interval lies above zero. Otherwise it does not hold if the interval lies below the"
        " published gain (below zero, where none is published), and is inconclusive if it does not."
    ),
    "A claimed level": (
        "holds if our interval lies above the published figure less a stated margin, does not hold if it lies"
        " below that, and is inconclusive otherwise."
    ),
    "A figure that more rows could reach": (
        "is inconclusive, rather than not holding, when our sample is smaller than the paper's."
    ),
    "An arithmetic check": "holds if the published figures follow from each other, within their rounding.",
}


@dataclass(frozen=True)
class Claim:
    paper: str  # "A" or "B"
    claim: str
    published: str
    ours: str
    size: str  # our sample, such as "40,000 test rows, 5 seeds"
    verdict: str


def gain_claim(
    paper: str, claim: str, published: float | None, ours: Interval, size: str, unit: str = ""
) -> Claim:
    verdict = HOLDS if ours.low > 0 else FAILS if ours.high < (published or 0) else INCONCLUSIVE
    stated = "a gain" if published is None else f"{published:+g}{unit}"
    spec = "+.2f" if unit else "+.4f"
    return Claim(paper, claim, stated, _spell(ours, spec, unit), size, verdict)


def level_claim(paper: str, claim: str, published: float, ours: Interval, size: str, margin: float) -> Claim:
    """The claim that a score, where higher is better, reaches `published`."""
    bar = published - margin
    verdict = HOLDS if ours.low >= bar else FAILS if ours.high < bar else INCONCLUSIVE
    spec = ".4f" if abs(published) < 1 else ".2f"
    return Claim(paper, claim, f"{published:g} (margin {margin:g})", _spell(ours, spec), size, verdict)


def with_fewer_rows(claim: Claim) -> Claim:
    """For a figure that more rows could reach: falling short on a smaller sample refutes nothing."""
    return replace(claim, verdict=INCONCLUSIVE) if claim.verdict == FAILS else claim


def arithmetic_claim(paper: str, claim: str, published: str, ours: str, follows: bool) -> Claim:
    return Claim(paper, claim, published, ours, "published figures", HOLDS if follows else FAILS)


def untestable_claim(paper: str, claim: str, published: str) -> Claim:
    return Claim(paper, claim, published, "", "no participants", UNTESTABLE)


def _spell(ours: Interval, spec: str, unit: str = "") -> str:
    return f"{ours.value:{spec}}{unit} [{ours.low:{spec}}, {ours.high:{spec}}]"
