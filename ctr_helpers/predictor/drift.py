"""Whether scored rows still look like the training rows, and whether the model's history is still fresh."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from ctr_helpers.data.features import row_times, to_periods
from ctr_helpers.predictor.model import Predictor

DRIFT = 0.2  # the largest gap between two cumulative distributions that goes unremarked, beyond chance
OUTSIDE = 0.05  # and the share of values beyond the training range
STALE_PERIODS = 2


class Drift:
    """Counts over the batches of one file."""

    def __init__(self, model: Predictor) -> None:
        self.model, self.rows, self.stale_rows, self.staleness = model, 0, 0, 0
        scales = model.estimator.encoder_.scales
        amounts = [name for name in scales if model.fields[name].part == "value"]
        self.usual = (
            model.features(model.sample)[amounts].dropna(how="all", axis=1) if amounts else pd.DataFrame()
        )
        self.cuts = self.usual.quantile(np.arange(1, 20) / 20) if amounts else pd.DataFrame()
        self.below: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(self.cuts)))
        self.known, self.outside = Counter[str](), Counter[str]()

    def add(self, frame: pd.DataFrame, X: pd.DataFrame) -> None:
        """`frame` is `readable`, and `X` has its fields."""
        model, schema = self.model, self.model.schema
        self.rows += len(X)
        for name in self.usual:
            values, (low, high, _) = np.sort(X[name].dropna()), model.estimator.encoder_.scales[name]
            self.below[name] += values.searchsorted(self.cuts[name], "right")
            self.known[name] += len(values)
            self.outside[name] += int(np.sum((values < low) | (values > high)))
        if model.past and schema.time:
            times = row_times(frame, schema, schema.time)
            gaps = to_periods(times[~np.isnat(times)], schema) - next(iter(model.past.values())).periods[-1]
            self.stale_rows += int(np.sum(gaps > STALE_PERIODS))
            self.staleness = int(gaps.max(initial=self.staleness))

    def notes(self) -> list[str]:
        notes = [note for note in map(self._note, self.usual) if note]
        if self.stale_rows:
            notes.append(
                f"Stale history: {self.stale_rows:,} rows lie up to {self.staleness:,}"
                f" {self.model.schema.period}s after the training log, where its counts end. Fit again."
            )
        return notes

    def _note(self, name: str) -> str | None:
        usual, known = self.usual[name].dropna().to_numpy(), self.known[name]
        if self.rows - known > max(self.rows * (1 - len(usual) / len(self.model.sample) + DRIFT), 10):
            return f"Drift in {name}: {1 - known / self.rows:.0%} of its cells are empty."
        if not known:
            return None
        gaps = (usual[:, None] <= self.cuts[name].to_numpy()).mean(axis=0) - self.below[name] / known
        gap, outside = gaps[np.abs(gaps).argmax()], self.outside[name] / known
        findings = []
        if abs(gap) > DRIFT + 1.36 / np.sqrt(known):  # Kolmogorov's 5% point
            findings.append(f"values are {'higher' if gap > 0 else 'lower'} than in training")
        if outside > OUTSIDE:
            findings.append(f"{outside:.0%} lie outside the training range, and are scored as its edge")
        return f"Drift in {name}: {'; '.join(findings)}." if findings else None
