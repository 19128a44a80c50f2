"""Encoded rows with their labels."""

from dataclasses import dataclass

import numpy as np

from ctr_helpers.data.encode import Encoded


@dataclass(frozen=True)
class Examples:
    rows: Encoded
    target: np.ndarray  # a 0/1 label, or the click rate of merged rows
    count: np.ndarray  # impressions behind each row

    @classmethod
    def of(cls, rows: Encoded, y: np.ndarray) -> "Examples":
        return cls(rows, y, np.broadcast_to(np.float32(1), len(y)))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: np.ndarray | slice) -> "Examples":
        return Examples(self.rows[index], self.target[index], self.count[index])

    @property
    def click_rate(self) -> float:
        return float(np.average(self.target, weights=self.count.astype(float)))

    def merged(self) -> "Examples":
        """Equal rows as one, weighted by their count: the same loss for less work."""
        rows, position = self.rows.distinct()
        count = np.bincount(position, self.count)
        return Examples(rows, np.bincount(position, self.target * self.count) / count, count)

    def lightened(self, heaviest: float) -> "Examples":
        """Split each row that stands for more than `heaviest` impressions, lest it swamp its batch."""
        copies = np.ceil(self.count / heaviest).astype(int)
        return Examples(self.rows, self.target, self.count / copies)[np.repeat(np.arange(len(self)), copies)]

    def binary(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Row positions, 0/1 labels and weights, for libraries that take no click rates."""
        weight = np.concatenate([(1 - self.target) * self.count, self.target * self.count])
        label, position = np.divmod(np.flatnonzero(weight), len(self))
        return position, label, weight[weight > 0]

    def log_loss(self, logits: np.ndarray) -> float:
        logits = logits.astype(float)
        return float(np.average(np.logaddexp(0, logits) - self.target * logits, weights=self.count))
