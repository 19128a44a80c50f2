"""Notebook 03: would undertrained or overfitted baselines give the published figures?"""

from typing import Any

import pandas as pd

from ctr_helpers.ensemble import model_title
from ctr_helpers.study.paper_a.attention import with_variants
from ctr_helpers.study.paper_a.fits import fit_models
from ctr_helpers.study.paper_a.published import published_results
from ctr_helpers.study.run import Study


def stopping_rules(study: Study) -> pd.DataFrame:
    """Each baseline's AUC, and its -TR variant's gain, when both stop by the same rule. One seed."""
    models = study.params.stopping_models
    rules: dict[str, dict[str, Any]] = {
        "one epoch": {"max_epochs": 1},
        "early stopping": {},
        f"{study.params.max_epochs} epochs, last weights": {"patience": None},
    }
    rows = []
    for rule, changes in rules.items():
        for log, fits in fit_models(study, with_variants(models), seeds=1, **changes).items():
            paper = published_results(fits)["models"]
            for model in models:
                rows.append(
                    {
                        "log": log,
                        "model": model_title(model),
                        "rule": rule,
                        **fits.comparison.auc(model).columns("AUC"),
                        **fits.comparison.percent_gain(f"{model}_tr", model).columns("gain in %"),
                        "paper AUC": paper.get(model, {}).get("auc"),
                        "paper gain in %": paper.get(f"{model}_tr", {}).get("gain"),
                    }
                )
    if not rows:
        return pd.DataFrame()
    return pd.DataFrame(rows).dropna(axis=1, how="all").sort_values(["log", "model"], kind="stable")
