"""Notebook 03: each recipe crossed with each kind of attention, over several samples of each log."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ctr_helpers.ensemble import model_title, variant_name
from ctr_helpers.evaluation import Estimate
from ctr_helpers.study.paper_a.attention import LAYERS
from ctr_helpers.study.paper_a.fits import Fits, fit_on_split
from ctr_helpers.study.paper_a.published import published_results
from ctr_helpers.study.run import Study
from ctr_helpers.study.settings import RECIPES
from ctr_helpers.study.splitting import features_and_split

ALL_MODELS = "all"


def _name(model: str, layer: str) -> str:
    return variant_name(model, LAYERS[layer])


@dataclass(frozen=True, repr=False)
class AttentionGrid:
    models: Sequence[str]
    fits: dict[tuple[str, str], list[Fits]]  # by log and recipe, one for each sample

    @classmethod
    def fit(cls, study: Study) -> "AttentionGrid":
        """Sample k has its own rows, split and training seed. A log that is used whole keeps its rows."""
        models, fits = study.params.models, dict[tuple[str, str], list[Fits]]()
        names = [_name(model, layer) for model in models for layer in LAYERS]
        for k in range(study.params.samples):
            for name, first in study.logs.items():
                log = study.sample(name, len(first), study.params.seed + k) if k else first
                X, split = features_and_split(study, log, replicate=k)
                for recipe in RECIPES:
                    own = fit_on_split(study, log, X, split, names, range(k, k + 1), recipe)
                    fits.setdefault((name, recipe), []).append(own)
        return cls(models, fits)

    def __repr__(self) -> str:
        samples = max(map(len, self.fits.values()), default=0)
        return f"AttentionGrid of {len(self.models)} models, both recipes and {samples} sample(s) of each log"

    def gain(self, log: str, recipe: str, model: str, attention: str, over: str = "none") -> Estimate:
        """In percent of AUC, over all samples. `model` may be "all"."""
        return Estimate.pooled(
            [
                fits.comparison.percent_gain(_name(name, attention), _name(name, over))
                for fits in self.fits[log, recipe]
                for name in (self.models if model == ALL_MODELS else [model])
            ]
        )

    def gains(self) -> pd.DataFrame:
        """Each kind of attention over none."""
        return pd.DataFrame(
            {
                "log": log,
                "recipe": recipe,
                "model": ALL_MODELS if model == ALL_MODELS else model_title(model),
                "attention": attention,
                **self.gain(log, recipe, model, attention).columns("gain in %"),
            }
            for log, recipe in self.fits
            for model in [*self.models, ALL_MODELS]
            for attention in list(LAYERS)[1:]
        )

    def baselines(self) -> pd.DataFrame:
        """What the recipe alone does to the models without attention."""
        rows = []
        for (log, recipe), samples in self.fits.items():
            paper = published_results(samples[0])["models"]
            for model in self.models:
                auc = Estimate.pooled([fits.comparison.auc(model) for fits in samples])
                epochs = [len(fits.results[model][0]["validation losses"]) for fits in samples]
                row = {"log": log, "recipe": recipe, "model": model_title(model), **auc.columns("AUC")}
                rows.append(row | {"epochs": np.mean(epochs), "paper AUC": paper.get(model, {}).get("auc")})
        return pd.DataFrame(rows).dropna(axis=1, how="all")

    def evenness(self) -> pd.DataFrame:
        """How far each layer's weights lie from uniform, and what it gains over mean pooling."""
        rows = []
        for (log, recipe), samples in self.fits.items():
            for attention in ("the paper's", "normalised"):
                results = [
                    fits.results[_name(model, attention)][0] for fits in samples for model in self.models
                ]
                lowest, highest = np.mean([result["attention range"] for result in results], axis=0)
                gain = self.gain(log, recipe, ALL_MODELS, attention, over="mean pooling")
                rows.append(
                    {
                        "log": log,
                        "recipe": recipe,
                        "attention": attention,
                        "1st percentile": lowest,
                        "99th percentile": highest,
                        "% of weight moved": 100 * np.mean([result["attention moved"] for result in results]),
                        **gain.columns("gain in % over mean pooling"),
                    }
                )
        return pd.DataFrame(rows)
