"""Stage 2's last step: score an ad pool for one user, and keep the best five."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ctr_helpers.ensemble.fits import fit_and_score
from ctr_helpers.study.contest import Contest
from ctr_helpers.study.fitting import baselines, prepare, search_rows
from ctr_helpers.study.run import Study
from ctr_helpers.study.settings import model_settings

POOL, TOP = 200, 5
FIXED_BY_AD = 0.99  # a field describes the ad if this share of rows has their ad's usual value


def candidate_rows(X: pd.DataFrame, ads: np.ndarray) -> pd.DataFrame:
    """The most shown ads, each with a made-up user: the commonest value of every other field."""
    popular = pd.Series(ads).value_counts().index[:POOL]
    X, ads = X[np.isin(ads, popular)], ads[np.isin(ads, popular)]
    columns = {}
    for name, column in X.items():
        pairs = pd.DataFrame({"ad": ads, "value": column.array}).groupby(
            ["ad", "value"], observed=True, dropna=False
        )
        usual = pairs.size().sort_values(ascending=False, kind="stable").groupby("ad").head(1)
        commonest = column.mode(dropna=False).iloc[0]
        by_ad = usual.reset_index(name="rows").set_index("ad").value[popular]
        columns[name] = by_ad.array if usual.sum() >= FIXED_BY_AD * len(X) else [commonest] * len(popular)
    return pd.DataFrame(columns, popular).astype(X.dtypes).drop_duplicates()


def top_candidates(study: Study, contests: Sequence[Contest]) -> pd.DataFrame:
    """The first seed's ensemble on each log. Ads that look the same to the model count as one."""
    rows = []
    for contest in contests:
        log, (X, split) = contest.log, prepare(study, contest.log)
        pool = X[:0] if log.ads is None else candidate_rows(X.iloc[split.train], log.ads[split.train])
        if len(pool) <= TOP or contest.weights is None:
            print(f"The fields of {contest.name} tell too few ads apart to choose five.")
            continue
        shared = {
            "X": pd.concat([X, pool]),
            "y": log.y,
            **split._asdict(),
            "test": len(X) + np.arange(len(pool)),
        }
        searched = search_rows(study, log)
        tasks = [
            {"model": f"{name}_tr", "settings": model_settings(study, contest.name, name, searched)} | shared
            for name in baselines(study)
        ]
        members = np.column_stack([fit["test"] for fit in study.map(fit_and_score, tasks, "candidates")])
        p = members @ contest.weights.iloc[0].to_numpy()
        names = [str(log.frame[log.schema.ad].iloc[np.argmax(log.ads == code)]) for code in pool.index]
        rows += [
            {"log": contest.name, "candidates": len(p), "rank": rank, "ad": names[ad], "p_click": p[ad]}
            | {
                "p_click low": members[ad].min(),
                "p_click high": members[ad].max(),
                "times the pool's mean": p[ad] / p.mean(),
            }
            for rank, ad in enumerate(np.argsort(-p)[:TOP], start=1)
        ]
    return pd.DataFrame(rows)
