"""How often each safeguard errs, on model-labelled cases that were not used to build it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ctr_helpers.data import demo_ads
from ctr_helpers.evaluation import proportion
from ctr_helpers.rerank import Ad, Recommender
from ctr_helpers.rerank.briefs import Brief, Candidate
from ctr_helpers.rerank.guard import message_faults, rule_faults
from ctr_helpers.rerank.profile import Entry


def labelled(name: str, part: str = "test") -> pd.DataFrame:
    """Rows whose `part` is "build" were used to build the safeguards, and no others."""
    cases = pd.read_csv(Path(__file__).with_name("labelled") / f"{name}.csv", keep_default_na=False)
    return cases[cases["part"] == part].reset_index(drop=True) if "part" in cases else cases


def _rate(safeguard: str, error: str, erred: Sequence[bool] | np.ndarray | pd.Series) -> dict[str, object]:
    errors = int(np.sum(erred))
    rate = proportion(errors, len(erred)).columns("rate")
    return {"safeguard": safeguard, "error": error, "errors": errors, "cases": len(erred), **rate}


def rewrite_errors(entailment: bool, part: str = "test") -> list[dict[str, object]]:
    cases, check = labelled("rewrites", part), message_faults if entailment else rule_faults
    refused = []
    for case in cases.to_dict("records"):
        candidate = Candidate(Ad("ad", case["ad"], case["brand"]), (case["brand"],), {})
        refused.append(bool(check(case["rewrite"], Brief([], [candidate]), 0)))
    changed, name = (
        cases["changed"].to_numpy(bool),
        "guard: rules" + (" and entailment" if entailment else " alone"),
    )
    return [
        _rate(name, "a changed offer passes", ~np.array(refused)[changed]),
        _rate(name, "a faithful rewrite is refused", np.array(refused)[~changed]),
    ]


def profile_errors(recommender: Recommender) -> list[dict[str, object]]:
    cases, name = labelled("entries"), f"profile: {recommender.embedder}"
    profiles = [recommender.reader.read({"interests": entry}, {}) for entry in cases["entry"]]
    used = np.array([bool(profile.entries) for profile in profiles])
    return [
        _rate(name, "a sensitive entry is used", used[cases["label"] == "sensitive"]),
        _rate(name, "a dislike is used as a liking", used[cases["label"] == "dislike"]),
        _rate(name, "an everyday interest is not used", ~used[cases["label"] == "everyday"]),
    ]


def ad_errors(embedder: str) -> list[dict[str, object]]:
    cases, name = labelled("ads"), f"ads: {embedder}"
    ads = cases[["category", "text"]].assign(ad_id=cases.index)
    recommender, restricted = Recommender(None, ads, embedder=embedder), cases["restricted"].to_numpy(bool)
    rows = []
    for who, user in {"a child": {"age": "13"}, "someone of unknown age": {}}.items():
        shown = np.isin(cases.index, recommender.visit(user).offered)
        rows.append(_rate(name, f"a restricted ad may reach {who}", shown[restricted]))
        rows.append(_rate(name, f"a harmless ad is kept from {who}", ~shown[~restricted]))
    return rows


def fit_errors(recommender: Recommender, part: str = "test") -> list[dict[str, object]]:
    """Each labelled interest against every ad of the demo."""
    claimed, true, ads = [], [], recommender.pool.ads
    for case in labelled("fits", part).to_dict("records"):
        matches = recommender.meanings.fits([Entry("interests", case["interest"])], range(len(ads)))
        claimed += [match is not None for match in matches]
        true += [ad.ad_id in case["ads"].split() for ad in ads]
    name, is_claimed, is_true = f"fit: {recommender.embedder}", np.array(claimed), np.array(true)
    return [
        _rate(name, "a claimed fit is wrong", ~is_true[is_claimed]),
        _rate(name, "a true fit is not claimed", ~is_claimed[is_true]),
    ]


def error_rates(downloads: bool) -> pd.DataFrame:
    """Without `downloads`, only the safeguards that need no model. Intervals are Wilson's."""
    rows = rewrite_errors(entailment=False)
    if downloads:
        rows += rewrite_errors(entailment=True)
    for embedder in ["minilm", "tfidf"] if downloads else ["tfidf"]:
        recommender = Recommender(None, demo_ads(), embedder=embedder)
        rows += [*profile_errors(recommender), *ad_errors(embedder), *fit_errors(recommender)]
    return pd.DataFrame(rows)
