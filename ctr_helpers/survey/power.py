"""How many participants a Mann-Whitney test needs."""

from bisect import bisect_left

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from ctr_helpers.survey.design import Design
from ctr_helpers.survey.stats import LEVEL

TARGET_POWER = 0.8
CONVENTIONAL_EFFECTS = (0.1, 0.2, 0.3, 0.5)


def power(effect: float, per_group: ArrayLike, tests: int = 1) -> np.ndarray:
    """The chance of detecting a rank-biserial correlation, at Holm's strictest level, 0.05 / tests.

    It uses the exact mean and variance of U when one normal distribution is shifted against another.
    """
    n = np.asarray(per_group, dtype=float)
    theta = (1 + abs(effect)) / 2
    beats_two = theta - 2 * special.owens_t(special.ndtri(theta), 3**-0.5)
    spread = np.sqrt(theta * (1 - theta) + 2 * (n - 1) * (beats_two - theta**2)) / n
    critical = special.ndtri(1 - LEVEL / max(tests, 1) / 2) * np.sqrt((2 * n + 1) / 12) / n + 0.5 / n**2
    shift = theta - 0.5
    return special.ndtr((shift - critical) / spread) + special.ndtr((-shift - critical) / spread)


def participants_needed(effect: float, tests: int = 1, target: float = TARGET_POWER) -> int:
    """The smallest group size that reaches the target power."""
    return bisect_left(range(10**8), True, lo=2, key=lambda n: bool(power(effect, n, tests) >= target))


def _effects(design: Design) -> list[float]:
    return sorted({*CONVENTIONAL_EFFECTS, design.smallest_effect})


def sample_sizes(design: Design, per_group: int) -> pd.DataFrame:
    """For a range of effects: the power of a study of this size, and the size that the next one needs."""
    needed = {effect: participants_needed(effect, design.tests) for effect in _effects(design)}
    return pd.DataFrame(
        {
            "effect": effect,
            "planned": effect == design.smallest_effect,
            "per group now": per_group,
            "power now": float(power(effect, max(per_group, 1), design.tests)),
            "per group needed": n,
            "total needed": n * max(len(design.groups), 2),
        }
        for effect, n in needed.items()
    )


def power_curve(design: Design) -> pd.DataFrame:
    largest = participants_needed(_effects(design)[0], design.tests, 0.95)
    sizes = np.unique(np.geomspace(5, largest, 60).round().astype(int))
    curves = [
        pd.DataFrame({"effect": effect, "per group": sizes, "power": power(effect, sizes, design.tests)})
        for effect in _effects(design)
    ]
    return pd.concat(curves, ignore_index=True)
