"""What a model must beat: the log's click rate, and each ad's."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from ctr_helpers.data import Log
from ctr_helpers.data.features import identities
from ctr_helpers.data.history import PRIOR_CLICKS
from ctr_helpers.data.parse import spread


class Baseline(BaseModel):
    rate: float
    ad_rates: dict[str, float] = {}  # shrunk to `rate` by one click's worth of impressions
    ends: str | None = None  # the time of the last row

    @classmethod
    def of(cls, log: Log, rows: np.ndarray) -> Self:
        y, counts = log.y[rows], log.counts[rows]
        rate, ad_rates = float(np.average(y, weights=counts)), {}
        if log.schema.ad:
            ads = identities(log.frame, log.schema, log.schema.ad).array[rows]
            totals = pd.DataFrame({"clicks": y * counts, "rows": counts}).groupby(ads, observed=True).sum()
            ad_rates = ((totals["clicks"] + PRIOR_CLICKS) / (totals["rows"] + PRIOR_CLICKS / rate)).to_dict()
        ends = None if log.times is None else str(log.times[rows].max())
        return cls(rate=rate, ad_rates=ad_rates, ends=ends)

    def by_ad(self, ads: pd.Series) -> np.ndarray:
        """NaN for an ad that is new."""
        rates = [self.ad_rates.get(ad, np.nan) for ad in ads.cat.categories]
        return spread(np.array(rates, float), ads, np.nan)
