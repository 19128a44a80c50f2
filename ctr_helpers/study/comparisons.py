"""The comparisons of notebooks 03 and 04, as tidy tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss

from ctr_helpers.data import cold_start_groups
from ctr_helpers.ensemble import model_title
from ctr_helpers.evaluation import delong, holm, reliability
from ctr_helpers.study.contest import CEILING, CONSTANT, Contest, gains, with_interval
from ctr_helpers.study.fitting import ENSEMBLE, baselines, fit_models, variants
from ctr_helpers.study.run import Study

LOGISTIC = model_title("logistic")
FEWEST_CLICKS = 5  # a group with fewer has no usable AUC


def variant_pairs(study: Study) -> dict[str, str]:
    return {model_title(f"{name}_tr"): model_title(name) for name in baselines(study)}


def position_bias_ablation(study: Study) -> pd.DataFrame:
    """Each -TR model's gain over itself without the position bias."""
    seeds = study.params.ablation_seeds
    pairs = {title: f"{title} without bias" for title in variant_pairs(study)}
    with_bias = fit_models(study, variants(study), seeds=seeds)
    without = fit_models(study, variants(study), seeds=seeds, position_bias=False)
    both = [
        replace(full, test=full.test | {pairs[title]: p for title, p in ablated.test.items()})
        for full, ablated in zip(with_bias, without, strict=True)
    ]
    return gains(both, pairs).drop(columns="over")


def ensemble_weights(contests: Sequence[Contest]) -> pd.DataFrame:
    return pd.DataFrame(
        {"log": contest.name, "model": title, "weight": weights.mean(), "weight sd": weights.std()}
        for contest in contests
        if contest.weights is not None
        for title, weights in contest.weights.items()
    )


def best_member(contest: Contest) -> str:
    """The ensemble's member with the lowest validation loss: choosing on test rows would flatter it."""
    assert contest.weights is not None
    y = contest.log.y[contest.split.valid]
    return min(contest.weights, key=lambda title: sum(log_loss(y, p) for p in contest.valid[title]))


def ensemble_tests(contests: Sequence[Contest]) -> pd.DataFrame:
    """The ensemble against each other model: DeLong's test on the first seed, and our interval on all."""
    tables = []
    for contest in contests:
        others = [title for title in contest.test if title not in (ENSEMBLE, CONSTANT, CEILING)]
        tests = [delong(contest.y, contest.test[ENSEMBLE][0], contest.test[title][0]) for title in others]
        table = pd.DataFrame(
            {"log": contest.name, "ensemble against": title}
            | with_interval("AUC gain", contest.aucs[ENSEMBLE] - contest.aucs[title])
            | {"first seed's gain": gain, "DeLong p": p}
            for title, (gain, _, p) in zip(others, tests, strict=True)
        )
        tables.append(table.assign(**{"Holm p": holm(table["DeLong p"])}))
    return pd.concat(tables)


def reliability_curves(contests: Sequence[Contest]) -> pd.DataFrame:
    return pd.concat(
        reliability(contest.y, contest.test[title][0]).assign(log=contest.name, model=title)
        for contest in contests
        for title in (ENSEMBLE, LOGISTIC)
    )


def by_cold_start_group(contests: Sequence[Contest]) -> tuple[pd.DataFrame, list[Contest]]:
    """The size of each group of test rows, and a contest for each group that has enough clicks."""
    sizes, groups = [], []
    for contest in contests:
        for group, rows in cold_start_groups(contest.log, contest.split).items():
            clicks, total = int(contest.y[rows].sum()), int(rows.sum())
            scored = min(clicks, total - clicks) >= FEWEST_CLICKS
            rate = clicks / total if total else np.nan
            sizes.append(
                {"log": contest.name, "group": group, "rows": total, "click rate": rate, "scored": scored}
            )
            if scored:
                groups.append(replace(contest.among(rows), name=f"{contest.name}: {group}"))
    return pd.DataFrame(sizes), groups


def over_logistic(models: Sequence[str]) -> dict[str, str]:
    return {model_title(name): LOGISTIC for name in models}


def labelled(table: pd.DataFrame) -> pd.DataFrame:
    """A table of gains in which each model's label says what it is compared with."""
    return table.assign(model=table.model + " − " + table.over.replace(LOGISTIC, "logistic"))
