"""Accuracy against scoring latency, on the `paper` profile's DigiX rows and one seed.

python benchmarks/latency.py DATA_DIR docs/latency
"""

import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from matplotlib.figure import Figure

from ctr_helpers.report.style import COLOURS, GREY, forest, panels, styled
from ctr_helpers.study import Study
from ctr_helpers.study.paper_a import attention, distillation, fit_models

BATCH = 1000  # distinct rows, so that nothing is saved on repeats


def measure(data: Path) -> pd.DataFrame:
    """Fits come from the cache, where `paper` has run."""
    study = Study("", profile="paper", datasets="digix", data=str(data.resolve()))
    networks = study.params.models
    names = ["logistic", "hierarchical", "xgboost", "auto", *attention.with_variants(networks)]
    fits = fit_models(study, names, seeds=1).with_ensemble(list(attention.variants(networks)))["digix"]
    student, X = distillation.students(fits)[distillation.TAUGHT], fits.X.iloc[fits.split.test]
    models = {name: fits.model(name) for name in fits.names} | {distillation.TAUGHT: student}
    comparison = fits.comparison.adding({distillation.TAUGHT: student.predict_proba(X)[:, 1]})
    batch = X.drop_duplicates()[:BATCH]
    return pd.DataFrame(
        {
            "model": comparison.title(name),
            "AUC": comparison.auc(name).interval().value,
            **comparison.gain(name, "logistic").columns("gain"),
            "ms": 1000 * np.median(timeit.repeat(partial(model.predict_proba, batch), number=1, repeat=15)),
        }
        for name, model in models.items()
    )


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Side by side and sorted by latency, as labels on one scatter would overlap."""
    table = table.sort_values("ms")
    figure, (left, right) = panels(2, height=3.2, sharey=True)
    left.bar_label(left.barh(range(len(table)), table["ms"], color=COLOURS[0]), fmt="%.0f", padding=2)
    left.margins(x=0.1)
    left.set_xlabel(f"ms to score {BATCH:,} raw rows")
    right.axvline(0, color=GREY, linewidth=0.8)
    forest(right, table, "model", "gain")
    right.set_xlabel("AUC gain over logistic regression (95% interval)")
    right.locator_params("x", nbins=4)
    return figure


def main(data: Path, stem: Path) -> None:
    table = measure(data)
    table.round(4).to_csv(stem.with_suffix(".csv"), index=False)
    draw(table).savefig(stem.with_suffix(".png"), dpi=130)


if __name__ == "__main__":
    typer.run(main)
