"""Beyond the papers: `auto` against tuned baselines, on richer feature sets."""

from collections.abc import Mapping

import pandas as pd

from ctr_helpers.data import Log, time_split
from ctr_helpers.data.features import RAW_SETS
from ctr_helpers.ensemble import make_model, model_title
from ctr_helpers.ensemble.all_rows import score_after_fit_on_all
from ctr_helpers.evaluation import Comparison
from ctr_helpers.study.paper_a.fits import CLASSICAL
from ctr_helpers.study.run import Study
from ctr_helpers.study.splitting import split_at_random, splits_by_time

RIVALS = (*CLASSICAL, "xgboost_rates")  # the last shows how much of the gain its encoding alone gives


def compare_auto(study: Study) -> dict[tuple[str, str], Comparison]:
    """For each log and feature set. `history` is split by time, the others at random."""
    comparisons = {}
    for name, log in study.logs.items():
        for features in study.params.feature_sets:
            by_time = features == "history"
            if features == "frozen" and not log.schema.frozen:
                print(f"{name} lists no frozen-start columns, so that feature set is left out.")
            elif by_time and not (splits_by_time(log) and (log.schema.user or log.schema.ad)):
                print(f"{name} cannot be split by time, or has no user or ad id, so history is left out.")
            else:
                label = f"{features}, {'by time' if by_time else 'random split'}"
                comparisons[name, label] = _against_rivals(study, log, features, by_time)
    return comparisons


def _against_rivals(study: Study, log: Log, features: str, by_time: bool) -> Comparison:
    """Each model trains on all rows but the test rows."""
    split = time_split(log) if by_time else split_at_random(study, log)
    shared = {
        "X": log.features(features, calendar=not by_time, history_from=split.seen),
        "y": log.y,
        "groups": None if features in RAW_SETS else log.groups,
        "periods": log.periods if by_time else None,
        "seen": study.at_most("auto_rows", split.seen, f"Auto and its rivals on {log.name}"),
        "test": split.test,
    }
    own = {"folds": study.params.auto_folds}
    settings: dict[str, dict] = {"auto": own} | {model: {} for model in (*RIVALS, "hierarchical")}
    tasks = [{"estimator": make_model(model, **chosen)} | shared for model, chosen in settings.items()]
    results = study.map(score_after_fit_on_all, tasks, f"{log.name}, {features}")
    predictions = {model: result["test"] for model, result in zip(settings, results, strict=True)}
    users = None if log.users is None else log.users[split.test]
    return Comparison(log.y[split.test], predictions, users, resamples=study.params.resamples)


def auto_table(comparisons: Mapping[tuple[str, str], Comparison]) -> pd.DataFrame:
    """The better baseline is chosen on the test rows, which can only understate `auto`'s gain."""
    rows = []
    for (log, features), comparison in comparisons.items():
        aucs = {name: comparison.auc(name).interval().value for name in (*RIVALS, "hierarchical")}
        rows.append(
            {
                "log": log,
                "features": features,
                "test rows": len(comparison.y),
                **{model_title(name): value for name, value in aucs.items()},
                **comparison.auc("auto").columns("Auto"),
                **comparison.gain("auto", max(CLASSICAL, key=aucs.__getitem__)).columns("AUC gain"),
                **comparison.calibration("auto").columns("predicted / observed"),
            }
        )
    return pd.DataFrame(rows)
