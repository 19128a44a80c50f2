"""Beyond the papers: `auto` against tuned baselines, on richer feature sets."""

from collections.abc import Sequence

import pandas as pd

from ctr_helpers.data import Log, Split, time_split
from ctr_helpers.ensemble import model_title
from ctr_helpers.ensemble.whole import score_after_fit_on_all
from ctr_helpers.evaluation import ratio_of_sums
from ctr_helpers.study.contest import Contest, with_interval
from ctr_helpers.study.fitting import CLASSICAL, split_at_random, splits_by_time
from ctr_helpers.study.run import Study

AUTO = model_title("auto")
RIVALS = (*CLASSICAL, "xgboost_rates")  # the last shows how much of the gain its encoding alone gives


def auto_contest(study: Study, name: str, log: Log, features: str, split: Split, by_time: bool) -> Contest:
    """`auto` and its rivals, each trained on all rows but the test rows."""
    X = log.features(features, calendar=not by_time, history_from=split.seen)
    seen = study.at_most("auto_rows", split.seen, f"Auto and its rivals on {name}")
    shared = {
        "X": X,
        "y": log.y,
        "periods": log.periods if by_time else None,
        "seen": seen,
        "test": split.test,
    }
    own = {"folds": study.params.auto_folds, **study.params.model_dump(include={"device", "precision"})}
    settings: dict[str, dict] = {"auto": own} | {model: {} for model in RIVALS}
    tasks = [{"model": model, "settings": chosen} | shared for model, chosen in settings.items()]
    results = study.map(score_after_fit_on_all, tasks, f"{name}, {features}")
    test = {model_title(model): result["test"][None] for model, result in zip(settings, results, strict=True)}
    return Contest(name, log, split, study.params.resamples, features, test)


def auto_contests(study: Study) -> list[tuple[str, Contest]]:
    """A contest for each log and feature set. `history` is split by time, the others at random."""
    contests = []
    for name, log in study.logs.items():
        for features in study.params.feature_sets:
            by_time = features == "history"
            if features == "frozen" and not log.schema.frozen:
                print(f"{name} lists no frozen-start columns, so that feature set is left out.")
            elif by_time and not (splits_by_time(log) and (log.schema.user or log.schema.ad)):
                print(f"{name} cannot be split by time, or has no user or ad id, so history is left out.")
            else:
                split = time_split(log) if by_time else split_at_random(study, log)
                label = f"{features}, {'by time' if by_time else 'random split'}"
                contests.append((label, auto_contest(study, name, log, features, split, by_time)))
    return contests


def better_baseline(contest: Contest) -> str:
    """Chosen on the test rows, which can only understate `auto`'s gain."""
    return max(map(model_title, CLASSICAL), key=lambda title: contest.aucs[title].seeds.mean())


def auto_table(contests: Sequence[tuple[str, Contest]]) -> pd.DataFrame:
    rows = []
    for features, contest in contests:
        aucs, p, y = contest.aucs, contest.test[AUTO][0].astype(float), contest.y
        rows.append(
            {"log": contest.name, "features": features, "test rows": len(y)}
            | {title: aucs[title].seeds.mean() for title in map(model_title, RIVALS)}
            | with_interval(AUTO, aucs[AUTO])
            | with_interval("AUC gain", aucs[AUTO] - aucs[better_baseline(contest)])
            | ratio_of_sums(p, y, contest.users).columns("predicted / observed")
        )
    return pd.DataFrame(rows)
