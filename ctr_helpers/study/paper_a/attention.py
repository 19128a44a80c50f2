"""Notebook 03: does self-attention help?"""

from collections.abc import Sequence

import pandas as pd

from ctr_helpers.ensemble import variant_name
from ctr_helpers.models.attention import Attention
from ctr_helpers.study.paper_a.fits import Fits, by_log, fit_models
from ctr_helpers.study.run import Study

LAYERS: dict[str, Attention] = {
    "none": False,
    "mean pooling": "mean",
    "the paper's": True,
    "normalised": "normalised",
}


def variants(models: Sequence[str]) -> dict[str, str]:
    """Each -TR model, and its baseline."""
    return {variant_name(name, True): name for name in models}


def fitted_variants(fits: Fits) -> dict[str, str]:
    return {name: baseline for name, baseline in variants(fits.names).items() if name in fits.names}


def with_variants(models: Sequence[str]) -> list[str]:
    return [variant_name(name, attention) for name in models for attention in (False, True)]


def position_bias_gains(study: Study) -> pd.DataFrame:
    """Each -TR model's gain over itself without the position bias."""
    names, seeds = list(variants(study.params.models)), study.params.ablation_seeds
    without, tables = fit_models(study, names, seeds=seeds, position_bias=False), {}
    for log, fits in fit_models(study, names, seeds=seeds).items():
        both = fits.comparison.adding({f"{name} without": without[log].comparison[name] for name in names})
        tables[log] = both.gains({name: f"{name} without" for name in names}).drop(columns="over")
    return by_log(tables)
