"""Accuracy against scoring latency for every model, on the `paper` profile's DigiX rows and one seed.

python benchmarks/latency.py DATA_DIR docs/latency
"""

import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from ctr_helpers.ensemble import SoftmaxEnsemble, make_model, model_title
from ctr_helpers.evaluation import auc_estimates
from ctr_helpers.models import MODELS
from ctr_helpers.report.style import COLOURS, GREY, forest, panels, styled
from ctr_helpers.study import Study
from ctr_helpers.study.settings import stored_settings
from ctr_helpers.study.splitting import features_and_split

BATCH = 1000  # distinct rows, so that nothing is saved on repeats


def measure(data: Path) -> pd.DataFrame:
    study = Study("", profile="paper", data=str(data.resolve()))
    log = study.log("digix")
    X, (train, valid, test) = features_and_split(study, log)
    settings = {name: {} for name in ("logistic", "xgboost", "auto")}
    settings |= {name + tr: stored_settings(study, "digix", name) for name in MODELS for tr in ("", "_tr")}
    validation = X.iloc[valid], log.y[valid]
    models = {
        name: make_model(name, **own).fit(X.iloc[train], log.y[train], validation=validation)
        for name, own in settings.items()
    }
    # The ensemble's members are among those, so they need no second fit.
    members = {f"{name}_tr": models[f"{name}_tr"] for name in SoftmaxEnsemble.models}
    models["ensemble"] = SoftmaxEnsemble.of(members, *validation)

    scores = {name: model.predict_proba(X.iloc[test])[:, 1] for name, model in models.items()}
    areas, batch = auc_estimates(log.y[test], scores, log.users[test]), X.iloc[test].drop_duplicates()[:BATCH]
    return pd.DataFrame(
        {"model": model_title(name), "AUC": areas[name].interval().value}
        | (areas[name] - areas["logistic"]).interval().columns("gain")
        | {"ms": 1000 * np.median(timeit.repeat(partial(model.predict_proba, batch), number=1, repeat=31))}
        for name, model in models.items()
    )


@styled
def draw(table: pd.DataFrame, path: Path) -> None:
    """Side by side and sorted by latency, as labels on one scatter would overlap."""
    table = table.sort_values("ms")
    figure, (left, right) = panels(2, height=3.8, sharey=True)
    left.barh(range(len(table)), table["ms"], color=COLOURS[0])
    left.set_xlabel(f"ms to score {BATCH:,} raw rows")
    right.axvline(0, color=GREY, linewidth=0.8)
    forest(right, table, "model", "gain")
    right.set_xlabel("AUC gain over logistic regression (95% interval)")
    right.locator_params("x", nbins=4)
    figure.savefig(path, dpi=130)


def main(data: Path, stem: Path) -> None:
    table = measure(data)
    table.round(4).to_csv(stem.with_suffix(".csv"), index=False)
    draw(table, stem.with_suffix(".png"))


if __name__ == "__main__":
    typer.run(main)
