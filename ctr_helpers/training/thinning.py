"""Where clicks are rare, most non-clicks teach little, so training keeps a draw of them."""

import numpy as np

OTHERS_PER_CLICK, FEWEST_OTHERS = 10, 20_000


def thin(
    y: np.ndarray, count: np.ndarray, rng: np.random.Generator, others_per_click: int = OTHERS_PER_CLICK
) -> tuple[np.ndarray, float]:
    """The rows to keep, and the share of non-clicks among them. Weighted rows are all kept."""
    click = y > 0
    share = max(others_per_click * int(click.sum()), FEWEST_OTHERS) / max(int(np.sum(~click)), 1)
    if share >= 1 or np.any(count != 1):
        return np.arange(len(y)), 1.0
    return np.flatnonzero(click | (rng.random(len(y)) < share)), share
