"""Paper A's Tables 3 and 4: ours beside them, and the arithmetic within them."""

from typing import Any

import pandas as pd

from ctr_helpers.ensemble import model_title
from ctr_helpers.report.ledger import Erratum
from ctr_helpers.study.paper_a.attention import fitted_variants, variants
from ctr_helpers.study.paper_a.fits import ByLog, Fits, by_log
from ctr_helpers.study.quoted import published
from ctr_helpers.study.settings import RECIPE_TITLES

ROUNDING = 0.00005  # of a printed AUC or accuracy
GAIN_ROUNDING = 0.005  # of a printed percentage


def published_results(fits: Fits) -> dict[str, Any]:
    """The paper's table for this log. It has no models if the paper used another log or other fields."""
    tables = published()["paper_a"]["results"] if fits.study.params.features == "frozen" else {}
    return tables.get(fits.log.name, {"models": {}, "rows": 0})


def results_table(fits: Fits) -> tuple[pd.DataFrame, str]:
    """Table 3 or 4, and its caption. A -TR model gains over its baseline; the ensemble, its best member."""
    paper, comparison = published_results(fits), fits.comparison
    table = comparison.metrics().set_axis(list(comparison.predictions))
    table = table[["model", "AUC", "AUC sd", "AUC low", "AUC high", "accuracy", "accuracy sd"]]
    rivals = fitted_variants(fits)
    if fits.members:
        rivals["ensemble"] = fits.best_member
    gains = {
        name: comparison.percent_gain(name, rival).columns("gain in %") for name, rival in rivals.items()
    }
    table = table.join(pd.DataFrame(gains).T)
    caption = f"{fits.log.name}, random split, {recipe_name(fits)}. Ours: {fits.size};"
    caption += " mean ± sd over seeds [95% interval]."
    if paper["models"]:
        columns = {"auc": "paper AUC", "accuracy": "paper accuracy", "gain": "paper gain in %"}
        table = table.join(pd.DataFrame(paper["models"]).T[list(columns)].rename(columns=columns))
        caption = f"Paper A's {paper['table']}: {caption} The paper: {paper['rows']:,} rows."
    return table.reset_index(drop=True), caption


def recipe_name(fits: Fits) -> str:
    return RECIPE_TITLES[fits.recipe]


def beside_published(all_fits: ByLog, value: str) -> pd.DataFrame:
    """The models that have a `value`, "AUC" or "gain in %", and the published one."""
    table = by_log({log: results_table(fits)[0] for log, fits in all_fits.items()})
    return table[table["model"] != "Constant"].dropna(subset=value)


def errata() -> list[Erratum]:
    """Printed gains that do not follow from the two printed AUCs, given their rounding."""
    found = []
    for table in published()["paper_a"]["results"].values():
        models = table["models"]
        for name, baseline in variants(list(models)).items():
            if name not in models:
                continue
            before, after, printed = models[baseline]["auc"], models[name]["auc"], models[name]["gain"]
            gain = 100 * (after / before - 1)
            if abs(gain - printed) > 100 * 2 * ROUNDING / before + GAIN_ROUNDING:
                same_sign = gain * printed > 0
                found.append(
                    Erratum(
                        "A",
                        f"{table['table']}, {model_title(name)}'s gain",
                        f"{printed}%",
                        f"{gain:.2f}%, from {before} and {after}",
                        "no" if same_sign else "yes",
                        "It is a gain either way." if same_sign else "The sign changes.",
                    )
                )
    return found
