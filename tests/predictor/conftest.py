import numpy as np
import pytest

from ctr_helpers import fit_log
from ctr_helpers.data import simulate_rows


@pytest.fixture(scope="session")
def rows():
    """A small log with a number and a list among its columns."""
    frame = simulate_rows(3000)[
        ["time", "user_id", "interest", "device_type", "slot", "ad_id", "category", "click"]
    ]
    return frame.assign(
        bid=frame.index % 97 / 8,
        visits=np.where(frame.index % 9, frame.index % 40, np.nan),
        tags=frame["interest"] + "|" + frame["category"],
    )


@pytest.fixture(scope="session")
def model(rows):
    return fit_log(rows, model="logistic", features="history", types={"tags": "list"})
