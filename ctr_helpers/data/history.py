"""What a user or an ad did in earlier periods, as rates that do not grow with the length of the log."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.data.parse import spread
from ctr_helpers.data.personal import hashed

WINDOW = 14  # periods looked back over
PRIOR_CLICKS = 1.0  # a click rate is shrunk to the log's by this many clicks' worth of impressions
PRIOR_IMPRESSIONS = 0.2  # and an id is credited with these in one more period, so that none has rate 0
PARTS = ("impressions", "click_lift", "recent_impressions")
STATUS, NEW = "status", "new"  # a fourth part, for models that are calibrated apart for new ids
STATUSES = ["known", NEW]
ALL_PARTS = (*PARTS, STATUS)
USER_PREFIX, STATUS_FIELDS = "user:", ("user:status", "ad:status")


@dataclass(frozen=True)
class History:
    """Impressions and clicks by id and period, as running totals, so that any window is two look-ups."""

    ids: pd.Index
    periods: np.ndarray  # the distinct periods, ascending
    cells: np.ndarray  # id * len(periods) + the period's position, ascending
    totals: np.ndarray  # (len(cells) + 1, 2): impressions and clicks in all earlier cells
    overall: np.ndarray  # (len(periods) + 1, 2): the same over all rows, by period
    is_hashed: bool = False

    @classmethod
    def count(cls, ids: pd.Series, periods: np.ndarray, y: np.ndarray, weight: np.ndarray) -> "History":
        def running(index: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
            counts = [np.bincount(index, weight[rows]), np.bincount(index, weight[rows] * y[rows])]
            return np.vstack([[0, 0], np.column_stack(counts).astype(np.int64).cumsum(axis=0)])

        distinct, position = np.unique(periods, return_inverse=True)
        codes = ids.array.codes.astype(np.int64)
        named = codes >= 0
        cells, cell = np.unique(codes[named] * len(distinct) + position[named], return_inverse=True)
        return cls(ids.cat.categories, distinct, cells, running(cell, named), running(position, slice(None)))

    def with_hashed_ids(self) -> "History":
        return replace(self, ids=pd.Index(hashed(self.ids.tolist()), dtype=object), is_hashed=True)

    def find(self, ids: pd.Index | list[str]) -> np.ndarray:
        """Each id's position, or -1."""
        if not self.is_hashed:
            return self.ids.get_indexer(ids)
        # A model's own sample of rows holds its ids hashed already.
        names, known = ids if isinstance(ids, list) else ids.tolist(), self._positions
        found = [
            known.get(digest, known.get(name, -1)) for digest, name in zip(hashed(names), names, strict=True)
        ]
        return np.array(found, np.int64)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.ids.tolist())}

    def features(self, ids: pd.Series, periods: np.ndarray) -> dict[str, Any]:
        """For each row, from the periods before its own only. Missing in the first period, which has none."""
        parts = self.features_at(spread(self.find(ids.cat.categories), ids, -1), periods)
        return parts | {STATUS: pd.Categorical.from_codes(parts[STATUS], STATUSES)}

    def features_at(self, positions: np.ndarray, periods: np.ndarray) -> dict[str, np.ndarray]:
        """The same for ids that are already found, with each status as its position in `STATUSES`."""
        end = np.searchsorted(self.periods, periods)
        start = np.maximum(end - WINDOW, 0)
        # An unknown id has code -1, which falls before every cell.
        first_cell = positions * len(self.periods)

        def before(position: np.ndarray) -> np.ndarray:
            return self.totals[np.searchsorted(self.cells, first_cell + position)]

        so_far = before(end)
        impressions, clicks = (so_far - before(start)).T
        all_impressions, all_clicks = (self.overall[end] - self.overall[start]).T
        expected = impressions * all_clicks / np.maximum(all_impressions, 1)
        values = (
            np.log((impressions + PRIOR_IMPRESSIONS) / (end - start + 1)),
            np.log((clicks + PRIOR_CLICKS) / (expected + PRIOR_CLICKS)),
            np.log1p((so_far - before(np.maximum(end - 1, 0)))[:, 0]),
        )
        parts = {part: np.where(end > 0, value, np.nan) for part, value in zip(PARTS, values, strict=True)}
        is_new = so_far[:, 0] == before(np.zeros_like(end))[:, 0]
        return parts | {STATUS: np.where(end > 0, is_new, -1)}
