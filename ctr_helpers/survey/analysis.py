"""Responses in, every table out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ctr_helpers.errors import InputError
from ctr_helpers.survey import tables
from ctr_helpers.survey.dataset import dataset
from ctr_helpers.survey.design import Design
from ctr_helpers.survey.power import power_curve, sample_sizes
from ctr_helpers.survey.responses import EVERYONE, read_responses


@dataclass(frozen=True, repr=False)
class Analysis:
    """`analysis["comparisons"]` gives a table. Tables that the design or the data cannot give are absent."""

    design: Design
    source: str  # "simulated", "pilot", or "" for a real study; when set, also a column of every table
    notes: list[str]
    tables: dict[str, pd.DataFrame]

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables[name]

    def __repr__(self) -> str:
        return "\n".join([f"Analysis with the tables {', '.join(self.tables)}.", *self.notes])


def analyse_survey(responses: str | Path | pd.DataFrame, design: Any = None) -> Analysis:
    """Analyse the study website's database, or an export from a survey tool.

    `design` is a YAML file, a dict or a Design. By default it is the database's own, or else paper A's.
    """
    read = read_responses(responses, design)
    design = read.design
    people = read.people[read.people["status"] == "analysed"].copy()
    if people.empty:
        reasons = ", ".join(f"{why}: {count}" for why, count in read.people["status"].value_counts().items())
        raise InputError(f"No response is left to analyse ({reasons}).")
    people["group"] = groups = people["group"].astype(pd.CategoricalDtype(list(design.groups) or [EVERYONE]))
    shown = read.impressions
    if shown is not None:
        shown = shown[shown["participant"].isin(people["participant"])]

    scores = tables.composite_scores(people, design)
    demographics = tables.demographics(people, design)
    factors = None if read.factors is None else read.factors.loc[people.index]
    answers, codebook = dataset(people, factors, scores, design)
    own_columns = {name: f"{name} (score)" for name in ("participant", "group", "source")}
    found = {
        "exclusions": tables.exclusions(read.people, design),
        "demographics": demographics,
        "balance": tables.balance(demographics, design),
        "reliability": tables.reliability(people, design),
        "composites": tables.composites(scores, groups),
        "comparisons": tables.comparisons(scores, groups, design),
        "factors": None if factors is None else tables.factors(factors, groups),
        "readability": tables.readability(people, shown),
        "behaviour": None if shown is None else tables.behaviour(shown),
        "sample_size": sample_sizes(design, int(groups.value_counts().min())) if design.tests else None,
        "power": power_curve(design) if design.tests else None,
        "likert": tables.likert(people, design),
        "scores": pd.concat(
            [people.filter(["participant", "group"]), scores.rename(columns=own_columns)], axis=1
        ),
        "items": tables.items(people, design),
        "answers": answers,
        "codebook": codebook,
        "impressions": read.impressions,
    }
    mark = {"source": read.source} if read.source else {}
    kept = {name: t.assign(**mark) for name, t in found.items() if t is not None and not t.empty}
    return Analysis(design, read.source, read.notes + _warnings(people, design), kept)


def _warnings(people: pd.DataFrame, design: Design) -> list[str]:
    """A forgotten reversal raises no error, but shows as an item that runs against the rest."""
    notes = [design.attention.rule] if design.attention else []
    for name in design.constructs:
        scale = design.scale_of(name)
        if all(label.lstrip("+-").isdecimal() for label in scale.labels) and not scale.own_numbers():
            notes.append(
                f"The labels of {name} do not rise, so the first counts as 1, the next as 2, and so on."
            )
        covariance = tables.keyed_items(people, design, name).cov(min_periods=20)
        against = [item for item in covariance if covariance[item].drop(item).sum() < 0]
        if against:
            notes.append(f"In {name}, {', '.join(against)} runs against the other items: check `reversed`.")
    return notes
