"""The click model that reads text, fitted on earlier headline tests as a user would fit it."""

from typing import Any

import pandas as pd

from ctr_helpers.predictor import fit_log


def score_headlines(earlier: pd.DataFrame, later: pd.DataFrame, embedder: str) -> dict[str, Any]:
    model = fit_log(
        earlier[["contest", "headline", "impressions", "clicks"]],
        label="clicks",
        impressions="impressions",
        group="contest",
        types={"headline": "text"},
        features=["headline"],
        embedder=embedder,
        holdout=False,
    )
    return {"p": model.predict(later), "model": model}
