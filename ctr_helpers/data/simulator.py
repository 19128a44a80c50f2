"""A made-up ad network whose true click probabilities are known.

Every seed draws from the same world (sites, ads, tastes), so a model of one log applies to any other.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from ctr_helpers.data.log import Log
from ctr_helpers.data.read import read_log
from ctr_helpers.data.sampling import read_table

CATEGORIES = np.array(
    "food travel health fashion technology finance sports home entertainment education cars pets".split()  # noqa: SIM905
)
AGE_BANDS = np.array(["18-24", "25-34", "35-44", "45-54", "55+"])
GENDERS = np.array(["female", "male", "other"])
DEVICES = np.array(["phone", "tablet", "desktop"])
CONNECTIONS = np.array(["wifi", "4g", "5g", "wired"])
SLOTS = np.array(["top", "feed", "side", "footer"])
FROZEN = "time slot site_id site_category device_type device_model connection brand category".split()  # noqa: SIM905
START, DAYS, SITES, MODELS = np.datetime64("2025-03-03", "s"), 10, 150, 60
SLOT_EFFECT = np.array([0.55, 0.2, -0.25, -0.6])
# A slot that works on a phone fails on a desktop: no sum of a slot's and a device's effect gives this.
SLOT_BY_DEVICE = np.array([[-0.55, 0.0, 0.8], [0.65, 0.3, -0.9], [-0.65, -0.3, 0.9], [0.55, 0.0, -0.8]])


def demo_ads() -> pd.DataFrame:
    """The model-written sample ads: ad_id, brand, category, text."""
    return read_table(Path(__file__).with_name("demo_ads.csv"))


def _long_tail(count: int, power: float = 1.0, head: float = 2.0) -> np.ndarray:
    weights = (np.arange(count) + head) ** -power
    return weights / weights.sum()


class _World:
    def __init__(self) -> None:
        random = np.random.default_rng(2025)
        self.site_category = np.arange(SITES) % len(CATEGORIES)
        self.site_effect = random.normal(0, 0.45, SITES)
        self.model_effect = random.normal(0, 0.2, (len(DEVICES), MODELS))
        self.category_effect = random.normal(0, 0.3, len(CATEGORIES))
        self.category_trend = random.normal(0, 0.25, len(CATEGORIES))
        self.category_age = random.permutation(np.linspace(-0.6, 0.6, len(CATEGORIES)))
        self.ads = demo_ads()
        self.ad_category = pd.Index(CATEGORIES).get_indexer(self.ads["category"])
        self.ad_effect = random.normal(0, 0.3, len(self.ads))
        self.ad_weight = random.permutation(_long_tail(len(self.ads), head=6))
        self.ad_launch = np.zeros(len(self.ads), int)
        for category in range(len(CATEGORIES)):  # in each category, one ad starts on each of the last days
            late = random.permutation(np.flatnonzero(self.ad_category == category))[:3]
            self.ad_launch[late] = DAYS - 1 - np.arange(len(late))
        self.ad_weight[self.ad_launch > 0] = 1.5 / len(self.ads)


_world = cache(_World)


def _people(count: int, random: np.random.Generator) -> pd.DataFrame:
    device = random.choice(len(DEVICES), count, p=[0.5, 0.15, 0.35])
    wired = (device == 2) & (random.random(count) < 0.5)
    return pd.DataFrame(
        {
            "age": random.choice(len(AGE_BANDS), count, p=[0.2, 0.27, 0.22, 0.16, 0.15]),
            "gender": random.choice(len(GENDERS), count, p=[0.48, 0.48, 0.04]),
            "interest": random.integers(len(CATEGORIES), size=count),
            "device": device,
            "model": random.choice(MODELS, count, p=_long_tail(MODELS, 1.3)),
            "connection": np.where(wired, 3, random.choice(3, count, p=[0.55, 0.3, 0.15])),
            "keenness": random.normal(0, 0.5, count),  # in no column: only a user's history reveals it
        }
    )


def _numbered(prefix: str, numbers: np.ndarray, digits: int) -> pd.Series:
    return prefix + pd.Series(numbers).astype("str").str.zfill(digits)


def _user_columns(people: pd.DataFrame) -> dict[str, object]:
    return {
        "age_band": AGE_BANDS[people["age"]],
        "gender": GENDERS[people["gender"]],
        "interest": CATEGORIES[people["interest"]],
        "device_type": DEVICES[people["device"]],
        "device_model": DEVICES[people["device"]] + _numbered("-", people["model"].to_numpy(), 2),
        "connection": CONNECTIONS[people["connection"]],
    }


def _serve(day: np.ndarray, wanted: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """For each row an ad that is running that day, from the wanted category (-1: any)."""
    world, ads = _world(), np.zeros(len(day), int)
    for (today, category), rows in pd.Series(day).groupby([day, wanted]).indices.items():
        weight = (
            world.ad_weight * (world.ad_launch <= today) * ((world.ad_category == category) | (category < 0))
        )
        ads[rows] = random.choice(len(weight), len(rows), p=weight / weight.sum())
    return ads


def _simulate(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    world, random = _world(), np.random.default_rng(seed)
    second = np.sort(random.integers(DAYS * 86400, size=rows))
    day, hour = second // 86400, second // 3600 % 24
    # Most impressions go to regulars, a few of whom see very many; the rest to that day's newcomers.
    regulars, daily = rows // 6 + 1, rows // 60 + 1
    regular = random.choice(regulars, rows, p=_long_tail(regulars, 0.8, regulars / 100))
    user = np.where(
        random.random(rows) < 0.2, regulars + day * daily + random.integers(daily, size=rows), regular
    )
    everyone = _people(regulars + DAYS * daily, random)
    people = everyone.iloc[user]
    age, interest, device = (people[name].to_numpy() for name in ("age", "interest", "device"))
    site = random.choice(SITES, rows, p=_long_tail(SITES, 1.1, 4))
    slot = random.choice(len(SLOTS), rows, p=[0.3, 0.3, 0.22, 0.18])
    topic = world.site_category[site]
    ad = _serve(day, np.choose(random.choice(3, rows, p=[0.2, 0.15, 0.65]), [interest, topic, -1]), random)
    category = world.ad_category[ad]

    alone = SLOT_EFFECT[slot] + world.site_effect[site] + world.model_effect[device, people["model"]]
    alone += world.category_effect[category] + world.ad_effect[ad] + people["keenness"].to_numpy()
    together = SLOT_BY_DEVICE[slot, device] + world.category_age[category] * (age - 2) / 2
    together += 1.4 * (interest == category) + 0.7 * (topic == category)
    drift = (world.category_trend[category] - 0.1) * (2 * day / (DAYS - 1) - 1)
    probability = expit(-2.5 + alone + together + drift + 0.25 * np.cos((hour - 20) * np.pi / 12))

    frame = pd.DataFrame(
        {
            "time": START + second,
            "user_id": _numbered("u", random.permutation(len(everyone))[user], 6),
            **_user_columns(people),
            "site_id": _numbered("s", site, 3),
            "site_category": CATEGORIES[topic],
            "slot": SLOTS[slot],
            **{name: world.ads[name].array.take(ad) for name in ("ad_id", "brand", "category")},
            "click": (random.random(rows) < probability).astype(int),
        }
    )
    return frame, probability


def simulate_rows(rows: int, seed: int = 0) -> pd.DataFrame:
    """A raw log of ten days, as a user could save it."""
    return _simulate(rows, seed)[0]


def simulate(rows: int, seed: int = 0) -> Log:
    frame, probability = _simulate(rows, seed)
    kinds = dict.fromkeys(frame.columns.drop(["time", "click"]), "categorical")
    log = read_log(frame, time="time", types=kinds, frozen=FROZEN)
    return replace(log, name="simulated", true_probability=probability)


def demo_users(n: int, seed: int = 0) -> pd.DataFrame:
    """People whom no simulated log has seen, each with the kind of site that they are visiting."""
    random = np.random.default_rng([seed, 1])
    return pd.DataFrame(
        {
            "user_id": _numbered("new", np.arange(1, n + 1), 4),
            **_user_columns(_people(n, random)),
            "site_category": random.choice(CATEGORIES, n),
        }
    )
