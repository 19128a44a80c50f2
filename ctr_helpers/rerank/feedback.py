"""The feedback term: how much more than expected each ad was clicked and looked at."""

import numpy as np
import pandas as pd

from ctr_helpers.data import read_table
from ctr_helpers.data.parse import NO_VALUE
from ctr_helpers.data.tables import Source
from ctr_helpers.errors import InputError
from ctr_helpers.rerank.columns import first_column, need_column
from ctr_helpers.rerank.pool import AdPool

PRIOR = 4.0  # imaginary clicks at the expected rate: thin evidence moves a score little
FULL_DWELL_SECONDS = 30.0  # a tab left open counts no more than this
DWELL_WEIGHT = 0.5  # against a click's 1


def _numbers(frame: pd.DataFrame, column: str, most: float, meaning: str) -> np.ndarray:
    text = frame[column].astype("str")
    spelt = text.str.lower().replace({"true": "1", "yes": "1", "false": "0", "no": "0"})
    values = pd.to_numeric(spelt.str.replace(r"^(\d+),(\d\d?)$", r"\1.\2", regex=True), errors="coerce")
    wrong = text.notna() & ~spelt.isin(NO_VALUE) & ~values.between(0, most)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"Row {row + 1} of the feedback has {column} {text.iloc[row]!r}; expected {meaning}."
        )
    return values.to_numpy(float)


def _lift(groups: np.ndarray, observed: np.ndarray, expected: np.ndarray, size: int = 0) -> np.ndarray:
    """Each group's observed over expected total, shrunk towards 1 (a gamma-Poisson posterior mean)."""
    return (np.bincount(groups, observed, size) + PRIOR) / (np.bincount(groups, expected, size) + PRIOR)


class _Signal:
    """One outcome from 0 to 1, as the product of lifts for the person, the category and the ad."""

    def __init__(self, pool: AdPool, ads: np.ndarray, people: np.ndarray, observed: np.ndarray) -> None:
        self.pool, self.people, self.observed = pool, people, observed
        self.categories = pool.category_codes[ads]
        expected = np.full(len(ads), observed.mean())
        expected *= _lift(people, observed, expected)[people]  # some people click on everything
        by_category = _lift(self.categories, observed, expected, len(pool.categories))
        expected *= by_category[self.categories]
        by_ad = _lift(ads, observed, expected, len(pool))
        self.expected = expected * by_ad[ads]
        self.shared = np.log(by_category[pool.category_codes] * by_ad)

    def log_lift(self, person: int | None) -> np.ndarray:
        if person is None:
            return self.shared
        own = self.people == person
        taste = _lift(self.categories[own], self.observed[own], self.expected[own], len(self.pool.categories))
        return self.shared + np.log(taste[self.pool.category_codes])


class Feedback:
    """Past impressions: `ad_id`, `clicked`, and optionally `dwell_seconds` and `user_id`.

    An ad without feedback takes its category's lift. A user's own rows also shift their categories.
    """

    def __init__(self, source: Source | None, pool: AdPool) -> None:
        self._size = len(pool)
        self._signals: list[tuple[float, _Signal]] = []
        self._people: dict[str, int] = {}
        self.notes: list[str] = []  # rows that were not used
        if source is None or (isinstance(source, pd.DataFrame) and source.empty):
            return
        frame = read_table(source)
        ids = frame[need_column(frame, "feedback rows", "ad_id", pool.id_column)]
        ads = self._positions(ids.astype("str"), pool)
        people = np.zeros(len(frame), int)
        if column := first_column(frame.columns, "user_id"):
            people, names = pd.factorize(frame[column], use_na_sentinel=False)
            self._people = {name: code for code, name in enumerate(names)}
        clicked = need_column(frame, "feedback rows", "clicked", "click")
        outcomes = [(1.0, self._clicks(frame, clicked))]
        if column := first_column(frame.columns, "dwell_seconds", "dwell", "dwell_time"):
            seconds = _numbers(frame, column, np.inf, "seconds, 0 or more")
            outcomes.append((DWELL_WEIGHT, np.minimum(seconds / FULL_DWELL_SECONDS, 1)))
        for weight, values in outcomes:
            if (known := (ads >= 0) & ~np.isnan(values)).any():
                self._signals.append((weight, _Signal(pool, ads[known], people[known], values[known])))

    def _positions(self, ids: pd.Series, pool: AdPool) -> np.ndarray:
        """Each row's ad, or -1. Old ads are normal in a log, but mostly unknown ids are a mistake."""
        ads = pd.Index(list(pool.by_id)).get_indexer(ids)
        if unknown := int((ads < 0).sum()):
            example = str(ids[ads < 0].iloc[0])
            problem = (
                f"{unknown:,} of the feedback's {len(ids):,} rows name an ad that is not among the ads, "
                f"such as {example!r}."
            )
            if alike := [
                ad for ad in pool.by_id if ad.casefold().lstrip("0") == example.casefold().lstrip("0")
            ]:
                raise InputError(f"{problem} The ads spell it {alike[0]!r}: spell ids alike in both.")
            if unknown == len(ids):
                raise InputError(problem)
            self.notes.append(f"{problem} They were left out.")
        return ads

    def _clicks(self, frame: pd.DataFrame, column: str) -> np.ndarray:
        clicks = _numbers(frame, column, 1, "0 or 1")
        if blank := int(np.isnan(clicks).sum()):
            problem = f"{blank:,} of the feedback's {len(clicks):,} rows have no value for {column}."
            if not (clicks == 0).any():  # leaving them out would make every impression a click
                raise InputError(f"{problem} If that means no click, write 0.")
            self.notes.append(f"{problem} They count as neither a click nor the lack of one.")
        return clicks

    def term(self, user_id: str | None = None) -> np.ndarray:
        person = self._people.get(user_id) if user_id else None
        return sum(
            (weight * signal.log_lift(person) for weight, signal in self._signals), np.zeros(self._size)
        )
