"""Main claims, the checks behind each, and the rules that turn an interval into a verdict."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

import pandas as pd

from ctr_helpers.evaluation import Interval
from ctr_helpers.report.tables import Table

CONFIRMED, REVERSED, OPEN = "confirmed", "reversed", "open"
COMPATIBLE, BETTER, SHORT, FEWER_ROWS = "compatible", "better", "falls short", "short, on fewer rows"
HOLDS, IN_PART, MIXED, NOT_REPRODUCED = "holds", "holds in part", "mixed", "not reproduced"
UNDECIDED, UNTESTABLE, NO_VERDICT = "undecided", "not testable", "no verdict"
RULES = {
    "gain": (
        "Direction is confirmed if our 95% interval lies above zero, reversed if it lies below, and open"
        " otherwise. Size is judged apart, as a level is."
    ),
    "level": (
        "Size is compatible if our 95% interval holds the published figure, given its rounding or a stated"
        " margin; otherwise ours is better or falls short. Falling short on a smaller sample than the"
        " paper's decides nothing."
    ),
    "match": (
        "A match is confirmed if our 95% interval rules out a loss beyond the stated margin, reversed if it"
        " shows one, and open otherwise."
    ),
    "main claim": (
        "A check speaks for its claim if its direction is confirmed or, having none, if its size is"
        " compatible or better. It speaks against if its direction is reversed or its size falls short, and"
        " may do both. A claim holds if every check is for and none against, holds in part if only some are"
        " for, is mixed if there are both, is not reproduced if some are against and none for, and is"
        " otherwise undecided. Checks marked as beside, such as those on our own recipe, are not counted."
    ),
}


@dataclass(frozen=True)
class Check:
    """One published figure or statement against one of our intervals."""

    what: str
    published: str
    ours: str
    direction: str
    size: str
    rule: str
    table: str  # the saved table that holds `value`
    value: float | None
    sample: str
    their_test: str = ""  # the paper's own test, run on our predictions
    beside: bool = False  # shown, but not counted in the verdict

    @property
    def supports(self) -> bool:
        return self.direction == CONFIRMED if self.direction else self.size in (COMPATIBLE, BETTER)

    @property
    def opposes(self) -> bool:
        return self.direction == REVERSED or self.size == SHORT


def level_check(
    what: str,
    ours: Interval,
    published: float,
    *,
    table: str,
    sample: str,
    fewer_rows: bool = False,
    margin: float = 0.0,
    lower_is_better: bool = False,
    spec: str = ".4f",
    their_test: str = "",
    beside: bool = False,
) -> Check:
    """The claim that a score reaches `published`, give or take `margin`."""
    below, above = ours.high < published - margin, ours.low > published + margin
    short, better = (above, below) if lower_is_better else (below, above)
    size = BETTER if better else COMPATIBLE
    if short:
        size = FEWER_ROWS if fewer_rows else SHORT
    stated = f"{published:g} ± {margin:g}" if margin else f"{published:g}"
    return Check(
        what, stated, f"{ours:{spec}}", "", size, "level", table, ours.value, sample, their_test, beside
    )


def gain_check(
    what: str,
    ours: Interval,
    published: float | None = None,
    *,
    table: str,
    sample: str,
    fewer_rows: bool = False,
    margin: float = 0.0,
    unit: str = "",
    their_test: str = "",
    beside: bool = False,
) -> Check:
    """The claim of a gain, whose size the paper may not give."""
    direction, size, stated = OPEN, "", "a gain"
    if ours.low > 0:
        direction = CONFIRMED
    elif ours.high < 0:
        direction = REVERSED
    if published is not None:
        level = level_check(
            what, ours, published, table=table, sample=sample, fewer_rows=fewer_rows, margin=margin
        )
        size, stated = level.size, f"{published:+g}{unit}"
    spelt = f"{ours:+.2f} {unit.strip()}" if unit else f"{ours:+.4f}"
    return Check(what, stated, spelt, direction, size, "gain", table, ours.value, sample, their_test, beside)


@dataclass(frozen=True)
class Finding:
    """A main claim. `found` is a plain sentence, made from the numbers. Without checks it is not testable."""

    paper: Literal["A", "B", "ours"]  # "ours" marks a question that neither paper asks
    claim: str
    found: str
    checks: Sequence[Check] = field(default_factory=list)
    simulated: bool = False

    @property
    def verdict(self) -> str:
        counted = [check for check in self.checks if not check.beside]
        if not self.checks:
            return UNTESTABLE
        if self.simulated or not counted:
            return NO_VERDICT
        supporting = sum(check.supports for check in counted)
        if any(check.opposes for check in counted):
            return MIXED if supporting else NOT_REPRODUCED
        if supporting == len(counted):
            return HOLDS
        return IN_PART if supporting else UNDECIDED

    @property
    def tables(self) -> set[str]:
        return {check.table for check in self.checks}

    @classmethod
    def from_record(cls, record: dict) -> "Finding":
        return replace(cls(**record), checks=[Check(**check) for check in record["checks"]])


@dataclass(frozen=True)
class Erratum:
    """Published figures that do not follow from each other. It alleges nothing about how that came about."""

    paper: Literal["A", "B"]
    where: str
    published: str
    recomputed: str
    changes_a_conclusion: Literal["no", "perhaps", "yes"]
    why: str

    @staticmethod
    def table(errata: Sequence["Erratum"]) -> Table:
        frame = pd.DataFrame(map(asdict, errata)).rename(columns=lambda name: name.replace("_", " "))
        return Table(frame, "Published figures that do not follow from each other.")


@dataclass(frozen=True, repr=False)
class Ledger:
    """Findings, as a notebook shows them."""

    findings: Sequence[Finding]

    def checks(self) -> pd.DataFrame:
        """One row a check, under its main claim."""
        rows = []
        for finding in self.findings:
            main = {"paper": finding.paper, "claim": finding.claim, "verdict": finding.verdict}
            main |= {"found": finding.found}
            rows += [main | asdict(check) for check in finding.checks] or [main]
        return pd.DataFrame(rows).drop(columns="value", errors="ignore")

    def _tables(self) -> list[Table]:
        shown = ["what", "published", "ours", "direction", "size", "their_test", "beside"]
        tables = []
        for finding in self.findings:
            frame = pd.DataFrame(map(asdict, finding.checks), columns=shown)
            frame = frame.loc[:, frame.astype(bool).any()].rename(columns={"their_test": "the paper's test"})
            caption = f"{finding.claim}: {finding.verdict}. {finding.found}"
            tables.append(Table(frame, caption, finding.simulated))
        return tables

    def __repr__(self) -> str:
        return "\n".join(table.title for table in self._tables()) or "No published claim applies to this run."

    def _repr_html_(self) -> str | None:
        return "\n".join(table._repr_html_() for table in self._tables()) or None
