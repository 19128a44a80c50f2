"""Notebook 03: what more rows change, and how small a gain a sample can tell from luck."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import norm

from ctr_helpers.evaluation import Estimate, delong
from ctr_helpers.study.paper_a.attention import fitted_variants, with_variants
from ctr_helpers.study.paper_a.fits import ByLog, Fits, fit_on_split
from ctr_helpers.study.run import Study
from ctr_helpers.study.splitting import features_and_split

STANDARD_ERRORS = norm.ppf(0.975) + norm.ppf(0.8)  # a gain this large is found four times in five


def fit_curve(study: Study) -> list[Fits]:
    """A fresh sample of the last log for each of `curve_rows`, split as the main one is."""
    params, curve = study.params, []
    for rows in params.curve_rows if params.curve_models else []:
        log = study.sample(study.log_names[-1], rows, params.seed)
        X, split = features_and_split(study, log)
        models = ["logistic", *with_variants(params.curve_models)]
        curve.append(fit_on_split(study, log, X, split, models, range(params.ablation_seeds)))
    return curve


def learning_curve(curve: Sequence[Fits]) -> pd.DataFrame:
    """Mean gains over the models. Each model takes a seed's place, so the intervals hold their spread."""
    rows = []
    for fits in curve:
        comparison, pairs = fits.comparison, fitted_variants(fits)
        attention = Estimate.pooled([comparison.gain(name, baseline) for name, baseline in pairs.items()])
        depth = Estimate.pooled([comparison.gain(baseline, "logistic") for baseline in pairs.values()])
        rows.append(
            {
                "log": fits.log.name,
                "rows": len(fits.log),
                **comparison.auc("logistic").columns("logistic AUC"),
                **depth.columns("networks' gain over logistic"),
                **attention.columns("attention's gain"),
            }
        )
    return pd.DataFrame(rows)


def detectable_gains(all_fits: Iterable[Fits]) -> pd.DataFrame:
    """For one -TR model against its baseline, from the standard errors that we measured."""
    rows = []
    for fits in all_fits:
        comparison, pairs = fits.comparison, fitted_variants(fits)
        gains = [comparison.gain(name, baseline) for name, baseline in pairs.items()]
        smallest = STANDARD_ERRORS * np.mean([gain.standard_error for gain in gains])
        auc = np.mean([comparison.auc(baseline).seeds for baseline in pairs.values()])
        rows.append(
            {
                "log": fits.log.name,
                "rows": len(fits.log),
                "test clicks": int(comparison.y.sum()),
                "models": len(pairs),
                "seeds": len(gains[0].seeds),
                "smallest gain": smallest,
                "in % of AUC": 100 * smallest / auc,
            }
        )
    return pd.DataFrame(rows)


def delong_between_seeds(all_fits: ByLog) -> pd.DataFrame:
    """How often DeLong's test calls two seeds of one model different, at 5%."""
    rows = []
    for log, fits in all_fits.items():
        comparison = fits.comparison
        tests = [
            delong(comparison.y, first, second)
            for name in fits.names
            for first, second in combinations(comparison[name], 2)
        ]
        if tests:
            gaps, _, p = np.array(tests).T
            counts = {"pairs of seeds": len(p), "called different": int(np.sum(p < 0.05))}
            rows.append({"log": log, **counts, "share": np.mean(p < 0.05), "largest gap": abs(gaps).max()})
    return pd.DataFrame(rows)
