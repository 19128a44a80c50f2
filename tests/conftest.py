import os
from pathlib import Path

import pytest

DATA = os.environ.get("CTR_DATA")


@pytest.fixture(autouse=True)
def no_ambient_data(monkeypatch):
    """Only tests that ask for `real_data` may see it."""
    monkeypatch.delenv("CTR_DATA", raising=False)


@pytest.fixture(scope="session")
def real_data():
    if not DATA or not Path(DATA).is_dir():
        pytest.skip("needs the real samples: set CTR_DATA to their folder")
    return Path(DATA).resolve()
