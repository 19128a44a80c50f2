"""A click log in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ctr_helpers.data.features import Field, choose_fields, derive, identities, row_times, to_periods
from ctr_helpers.data.history import ALL_PARTS, History
from ctr_helpers.data.schema import Schema


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    name: str
    frame: pd.DataFrame  # the raw columns as categorical text
    schema: Schema
    y: np.ndarray
    true_probability: np.ndarray | None = None  # known to the simulator only
    notes: tuple[str, ...] = ()  # what was done to the rows, and what looked wrong
    weight: np.ndarray | None = None  # impressions, where each row of counts became a non-click and a click

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        return f"Log({self.name!r}, {self.size})"

    @property
    def size(self) -> str:
        unit = "rows" if self.weight is None else "impressions"
        return f"{self.counts.sum():,.0f} {unit}, {np.average(self.y, weights=self.counts):.2%} clicks"

    @property
    def counts(self) -> np.ndarray:
        return np.broadcast_to(1.0, len(self)) if self.weight is None else self.weight

    @property
    def simulated(self) -> bool:
        return self.true_probability is not None

    def _codes(self, name: str | None) -> np.ndarray | None:
        if name is None:
            return None
        codes = identities(self.frame, self.schema, name).array.codes.astype(np.int32)
        codes[codes < 0] = codes.max() + 1 + np.arange(np.sum(codes < 0))  # each nameless row is a stranger
        return codes

    @cached_property
    def users(self) -> np.ndarray | None:
        return self._codes(self.schema.user)

    @cached_property
    def ads(self) -> np.ndarray | None:
        return self._codes(self.schema.ad)

    @cached_property
    def groups(self) -> np.ndarray | None:
        return self._codes(self.schema.group) if self.schema.group else self.users

    @cached_property
    def times(self) -> np.ndarray | None:
        return row_times(self.frame, self.schema, self.schema.time) if self.schema.time else None

    @cached_property
    def periods(self) -> np.ndarray | None:
        """Each row's day (its hour, in a log of under two days), counted from 0."""
        if self.times is None:
            return None
        periods = to_periods(self.times, self.schema)
        return (periods - periods.min()).astype(np.int32)

    def take(self, indices: np.ndarray) -> "Log":
        truth = None if self.true_probability is None else self.true_probability[indices]
        frame = self.frame.iloc[indices].reset_index(drop=True)
        weight = None if self.weight is None else self.weight[indices]
        return replace(self, frame=frame, y=self.y[indices], true_probability=truth, weight=weight)

    def past(self, fields: Mapping[str, Field], rows: np.ndarray | None = None) -> dict[str, History]:
        """The counts that `fields` need, over `rows` (default: all)."""
        sources = sorted({field.source for field in fields.values() if field.part in ALL_PARTS})
        if not sources or self.times is None:
            return {}
        at = slice(None) if rows is None else rows
        periods = to_periods(self.times, self.schema)[at]
        return {
            source: History.count(
                identities(self.frame, self.schema, source).iloc[at], periods, self.y[at], self.counts[at]
            )
            for source in sources
        }

    def features(
        self,
        which: str | Sequence[str] = "profile",
        *,
        calendar: bool = True,
        history_from: np.ndarray | None = None,
    ) -> pd.DataFrame:
        """A feature set, or a list of raw columns, as categorical and float fields.

        `calendar=False` leaves out the calendar day, for a model that will score later days.
        `history_from` names the rows that history may count: pass all but the test rows.
        """
        fields = choose_fields(self.schema, which, calendar)
        return derive(self.frame, self.schema, fields, self.past(fields, history_from))
