"""Notebook 04: the ensemble against its members, on the random split and on later days."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ctr_helpers.data import cold_start_groups
from ctr_helpers.ensemble import model_title
from ctr_helpers.evaluation import Comparison, Estimate, holm, reliability
from ctr_helpers.study.paper_a.attention import variants, with_variants
from ctr_helpers.study.paper_a.fits import CLASSICAL, ByLog, Fits, by_log, fit_models
from ctr_helpers.study.run import Study


def fit_ensemble(
    study: Study, seeds: int | None = None, by_time: bool = False, recipe: str | None = None
) -> ByLog:
    """The references, each baseline, its -TR variant, and the ensemble of those variants."""
    models = study.params.models
    fits = fit_models(
        study, [*CLASSICAL, *with_variants(models)], seeds=seeds, by_time=by_time, recipe=recipe
    )
    return fits.with_ensemble(list(variants(models)))


def fit_other_recipe(study: Study) -> ByLog:
    """One seed, which notebook 03's grid has fitted already."""
    if not study.params.samples:
        return ByLog()
    return fit_ensemble(study, seeds=1, recipe="ours" if study.params.recipe == "paper" else "paper")


def rivals(fits: Fits) -> dict[str, str]:
    """What the ensemble is compared with: its best member, each baseline, and logistic regression."""
    others = [*fits.study.params.models, "logistic"]
    return {"best member": fits.best_member} | {model_title(name): name for name in others}


def gains(*by_recipe: ByLog) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "log": log,
            "recipe": fits.recipe,
            "ensemble over": role,
            "seeds": len(fits.weights),
            **fits.comparison.auc("ensemble").columns("ensemble's AUC"),
            **fits.comparison.percent_gain("ensemble", rival).columns("gain in %"),
            "DeLong p": fits.comparison.delong("ensemble", rival)[1],
        }
        for all_fits in by_recipe
        for log, fits in all_fits.items()
        for role, rival in rivals(fits).items()
    )


def accuracy_gains(fits: Fits) -> dict[str, Estimate]:
    """In percentage points."""
    accuracy, pairs = fits.comparison.accuracy, variants(fits.study.params.models)
    gains = {
        "The -TR models over their baselines": Estimate.pooled(
            [accuracy(a) - accuracy(b) for a, b in pairs.items()]
        ),
        "The ensemble over its best member": accuracy("ensemble") - accuracy(fits.best_member),
    }
    return {what: Estimate(100 * gain.seeds, 100 * gain.resamples) for what, gain in gains.items()}


def accuracy_table(*by_recipe: ByLog) -> pd.DataFrame:
    return pd.DataFrame(
        {"log": log, "recipe": fits.recipe, "comparison": what, **gain.columns("gain in % points")}
        for all_fits in by_recipe
        for log, fits in all_fits.items()
        for what, gain in accuracy_gains(fits).items()
    )


def weights(all_fits: ByLog) -> pd.DataFrame:
    return pd.DataFrame(
        {"log": log, "model": model_title(name), "weight": by_seed.mean(), "weight sd": by_seed.std()}
        for log, fits in all_fits.items()
        for name, by_seed in fits.weights.items()
    )


def significance(all_fits: ByLog) -> pd.DataFrame:
    """The ensemble against each other model: DeLong's test on the first seed, and our interval on all."""
    tables = {}
    for log, fits in all_fits.items():
        comparison, rows = fits.comparison, []
        for name in fits.results:
            gain, p = comparison.delong("ensemble", name)
            ours = comparison.gain("ensemble", name).columns("AUC gain")
            rows.append(
                {"ensemble against": model_title(name), **ours, "first seed's gain": gain, "DeLong p": p}
            )
        tables[log] = pd.DataFrame(rows)
        tables[log]["Holm p"] = holm(tables[log]["DeLong p"])
    return by_log(tables)


def reliability_curves(all_fits: ByLog) -> pd.DataFrame:
    return pd.concat(
        reliability(fits.comparison.y, fits.comparison[name][0]).assign(log=log, model=model_title(name))
        for log, fits in all_fits.items()
        for name in ("ensemble", "logistic")
    )


@dataclass(frozen=True, repr=False)
class ColdStartGroups:
    """All test rows, those of new users and those of new ads: a comparison for each with enough clicks."""

    sizes: pd.DataFrame
    comparisons: dict[str, Comparison]

    @classmethod
    def of(cls, all_fits: ByLog) -> "ColdStartGroups":
        sizes, comparisons = [], {}
        for log, fits in all_fits.items():
            for group, rows in cold_start_groups(fits.log, fits.split).items():
                comparison, total = fits.comparison.among(rows), int(rows.sum())
                scored, rate = comparison.has_enough_clicks, comparison.y.mean() if total else np.nan
                sizes.append(
                    {"log": log, "group": group, "rows": total, "click rate": rate, "scored": scored}
                )
                if scored:
                    comparisons[f"{log}: {group}"] = comparison
        return cls(pd.DataFrame(sizes), comparisons)

    def __repr__(self) -> str:
        return f"Groups of test rows: {'; '.join(self.comparisons) or 'none'}"

    def metrics(self) -> pd.DataFrame:
        return by_log({name: comparison.metrics() for name, comparison in self.comparisons.items()})

    def gains(self, pairs: Mapping[str, str]) -> pd.DataFrame:
        return by_log({name: comparison.gains(pairs) for name, comparison in self.comparisons.items()})
