"""Flesch scores, as paper A reports them for its explanations."""

from collections.abc import Iterable

import pandas as pd


def readability(texts: Iterable[str]) -> pd.DataFrame:
    """Each text's reading `ease` (higher is easier) and Flesch-Kincaid school `grade`."""
    import textstat

    rows = [(textstat.flesch_reading_ease(text), textstat.flesch_kincaid_grade(text)) for text in texts]
    return pd.DataFrame(rows, columns=["ease", "grade"], dtype=float)
