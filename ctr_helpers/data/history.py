"""What a user or an ad did in earlier periods, as rates that do not grow with the length of the log."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ctr_helpers.data.parse import spread

WINDOW = 14  # periods looked back over
PRIOR_CLICKS = 1.0  # a click rate is shrunk to the log's by this many clicks' worth of impressions
PRIOR_IMPRESSIONS = 0.2  # and an id is credited with these in one more period, so that none has rate 0
PARTS = ("impressions", "click_lift", "recent_impressions")


@dataclass(frozen=True)
class History:
    """Impressions and clicks by id and period, as running totals, so that any window is two look-ups."""

    ids: pd.Index
    periods: np.ndarray  # the distinct periods, ascending
    cells: np.ndarray  # id * len(periods) + the period's position, ascending
    totals: np.ndarray  # (len(cells) + 1, 2): impressions and clicks in all earlier cells
    overall: np.ndarray  # (len(periods) + 1, 2): the same over all rows, by period

    @classmethod
    def count(cls, ids: pd.Series, periods: np.ndarray, y: np.ndarray) -> "History":
        def running(index: np.ndarray, clicks: np.ndarray) -> np.ndarray:
            counts = np.column_stack([np.bincount(index), np.bincount(index, clicks)]).astype(np.int64)
            return np.vstack([[0, 0], counts.cumsum(axis=0)])

        distinct, position = np.unique(periods, return_inverse=True)
        codes = ids.array.codes.astype(np.int64)
        named = codes >= 0
        cells, cell = np.unique(codes[named] * len(distinct) + position[named], return_inverse=True)
        return cls(ids.cat.categories, distinct, cells, running(cell, y[named]), running(position, y))

    def features(self, ids: pd.Series, periods: np.ndarray) -> dict[str, np.ndarray]:
        """For each row, from the periods before its own only. NaN in the first period, which has none."""
        end = np.searchsorted(self.periods, periods)
        start = np.maximum(end - WINDOW, 0)
        # An unknown id has code -1, which falls before every cell.
        first_cell = spread(self.ids.get_indexer(ids.cat.categories), ids, -1) * len(self.periods)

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
        return {part: np.where(end > 0, value, np.nan) for part, value in zip(PARTS, values, strict=True)}
