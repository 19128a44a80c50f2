"""Simulated responses with known effects. They are not people, and each row says so."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ctr_helpers.errors import InputError
from ctr_helpers.survey.design import Design, load_design

LOADING = 0.85  # each item's correlation with its construct, before it is cut into scale points


def _points(traits: np.ndarray, items: int, levels: int, rng: np.random.Generator) -> np.ndarray:
    noisy = LOADING * traits[:, None] + np.sqrt(1 - LOADING**2) * rng.normal(size=(len(traits), items))
    return np.digitize(noisy, np.linspace(-2.25, 2.25, levels + 1)[1:-1])


def simulate_responses(
    per_group: int = 23,
    effects: Mapping[str, float] | None = None,
    design: Any = None,
    *,
    dropout: float = 0.0,
    seed: int = 0,
) -> pd.DataFrame:
    """An export in which the first group's trait is raised by `effects[construct]` standard deviations."""
    design, effects, rng = load_design(design), effects or {}, np.random.default_rng(seed)
    if strays := sorted(set(effects) - set(design.constructs)):
        raise InputError(f"Effects are planted on {strays}; the constructs are {list(design.constructs)}.")
    names = list(design.groups) or [""]
    groups = rng.permutation(np.repeat(names, per_group))
    n = len(groups)
    columns: dict[str, Any] = {"source": "simulated", "group": groups}
    for name, screen in design.eligibility.items():
        columns[name] = screen.accept[0]
    for name, question in design.profile.items():
        columns[name] = rng.choice(question.labels or ["a", "b"], n)
    left = rng.random(n) < dropout
    columns["status"] = np.where(left, "unfinished", "done")
    for name, construct in design.constructs.items():
        labels = np.array(design.scale_of(name).labels)
        traits = rng.normal(size=n) + effects.get(name, 0) * (groups == names[0])
        points = _points(traits, len(construct.items), len(labels), rng)
        for item, answers in zip(construct.items, points.T, strict=True):
            spelled = (labels[::-1] if item in construct.reversed else labels)[answers]
            columns[item] = pd.Series(spelled).mask(left)
    for name, check in design.checks.items():
        columns[name] = pd.Series([check.accept[0]] * n).mask(left)
    if design.factors:
        options = np.array(design.factors.labels)
        ticks = rng.random((n, len(options))) < 0.5
        joined = pd.Series(["; ".join(options[row]) or None for row in ticks])
        columns["factors"] = joined.mask(left)
    return pd.DataFrame(columns).rename(columns=design.headers)


def planted_effects(effects: Mapping[str, float], design: Design, people: int = 100_000) -> dict[str, float]:
    """The true rank-biserial correlation of each construct, from very large simulated groups."""
    rng, truth = np.random.default_rng(0), {}
    for name, construct in design.constructs.items():
        shape = len(construct.items), len(design.scale_of(name).labels)
        traits = rng.normal(size=people)
        # The same noise in both groups makes a null effect exactly zero.
        raised, plain = (
            _points(traits + shift, *shape, np.random.default_rng(1)).sum(axis=1)
            for shift in (effects.get(name, 0), 0)
        )
        truth[design.titles[name]] = 2 * stats.mannwhitneyu(raised, plain).statistic / people**2 - 1
    return truth
