"""Stage 2's last step: score an ad pool for one user, and keep the best five."""

import numpy as np
import pandas as pd

from ctr_helpers.study.paper_a.fits import ByLog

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


def top_candidates(all_fits: ByLog) -> pd.DataFrame:
    """The first seed's ensemble on each log. Ads that look the same to the model count as one."""
    rows = []
    for name, fits in all_fits.items():
        log, train = fits.log, fits.split.train
        pool = fits.X[:0] if log.ads is None else candidate_rows(fits.X.iloc[train], log.ads[train])
        if len(pool) <= TOP:
            print(f"The fields of {name} tell too few ads apart to choose five.")
            continue
        members = np.column_stack([fits.model(member).predict_proba(pool)[:, 1] for member in fits.members])
        p = members @ fits.weights.iloc[0].to_numpy()
        for rank, ad in enumerate(np.argsort(-p)[:TOP], start=1):
            first_row = np.argmax(log.ads == pool.index[ad])
            rows.append(
                {
                    "log": name,
                    "candidates": len(p),
                    "rank": rank,
                    "ad": str(log.frame[log.schema.ad].iloc[first_row]),
                    "p_click": p[ad],
                    "p_click low": members[ad].min(),
                    "p_click high": members[ad].max(),
                    "times the pool's mean": p[ad] / p.mean(),
                }
            )
    return pd.DataFrame(rows)
