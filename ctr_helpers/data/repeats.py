"""Tell rows that were exported more than once from impressions that merely look alike."""

from dataclasses import replace

import numpy as np

from ctr_helpers.data.encode import Encoded
from ctr_helpers.data.log import Log

MOSTLY_DISTINCT = 0.45  # distinct rows for each row; below this, equal rows are just common situations
MOST_COPIES = 10  # of a row, on average
FEWEST_SETS = 50  # of equal rows, for their sizes to prove anything
FEWEST_EXPECTED, MIXED_SHARE = 8, 0.1


def equal_rows(log: Log) -> np.ndarray:
    """One number for rows that agree in all but their label and their ids for single rows."""
    names = [name for name, column in log.schema.columns.items() if column.kind != "id"]
    codes = np.empty((len(names), len(log)), np.int32)
    for at, name in enumerate(names):
        codes[at] = log.frame[name].array.codes.astype(np.int32) + 1
    return Encoded(codes.T, np.empty((len(log), 0), np.float32)).distinct()[1]


def without_copies(log: Log) -> Log:
    """The log taken once, with a note, if its equal rows can only be copies."""
    alike = equal_rows(log)
    same = 2 * alike + log.y
    sizes = np.bincount(same)
    times = np.gcd.reduce(sizes)
    if times > 1 and np.count_nonzero(sizes) >= FEWEST_SETS and len(np.unique(sizes[sizes > 0])) > 1:
        wanted, why = sizes // times, f"every row comes {times} times"
    elif _are_copies(alike, log):
        wanted, why = (
            np.minimum(sizes, 1),
            "equal rows agree in their label too often to be separate impressions",
        )
    else:
        return log
    order = np.argsort(same, kind="stable")
    place = np.arange(len(log)) - (sizes.cumsum() - sizes)[same[order]]
    kept = np.sort(order[place < wanted[same[order]]])
    note = f"{len(log) - len(kept):,} of {len(log):,} rows repeat an earlier row, and were dropped: {why}."
    return replace(log.take(kept), notes=(*log.notes, note))


def _are_copies(alike: np.ndarray, log: Log) -> bool:
    """Separate impressions that look alike often differ in their label. Copies never do."""
    rows, clicks, rate = np.bincount(alike), np.bincount(alike, log.y), log.y.mean()
    if log.weight is not None or len(rows) < max(len(log) / MOST_COPIES, FEWEST_SETS):
        return False
    mixed = np.sum((clicks > 0) & (clicks < rows))
    expected = np.sum(1 - rate**rows - (1 - rate) ** rows)
    # Both labels must repeat: sampled non-clicks may coincide, and so may a bot's impressions.
    repeated = min(np.sum((rows > 1) & (clicks == rows)), np.sum((rows > 1) & (clicks == 0)))
    return bool(expected >= FEWEST_EXPECTED and mixed <= MIXED_SHARE * expected and repeated >= 3)
