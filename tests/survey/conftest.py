import gc

import pytest


@pytest.fixture(autouse=True)
def no_forced_collection(monkeypatch):
    """statsmodels collects garbage on each Holm correction, which takes longer than a whole analysis."""
    monkeypatch.setattr(gc, "collect", lambda: 0)
