"""A cold-start benchmark: whole ads and whole users are held out, but for their first few impressions."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ctr_helpers.data import Log, Split, random_split
from ctr_helpers.data.features import identities
from ctr_helpers.data.parse import spread
from ctr_helpers.data.personal import hashed
from ctr_helpers.ensemble import make_model, model_title
from ctr_helpers.ensemble.all_rows import score_after_fit_on_all
from ctr_helpers.errors import InputError
from ctr_helpers.evaluation import Comparison
from ctr_helpers.predictor.baseline import Baseline
from ctr_helpers.report.ledger import CONFIRMED, REVERSED, Finding, gain_check
from ctr_helpers.report.style import GREY, forest, legend_below, panels, styled
from ctr_helpers.study.paper_a.attention import variants
from ctr_helpers.study.paper_a.fits import CLASSICAL, fit_on_split
from ctr_helpers.study.run import Study

REVEALED = (0, 1, 5, 20)
SLOTS = 14  # ids are hashed into these; each of the first four is one cohort, and the rest are warm
WITH_IDS = (*CLASSICAL, "hierarchical", "auto")
ENSEMBLE, PER_AD = "ensemble", "per_ad"
TITLES = {name: model_title(name) for name in WITH_IDS} | {
    ENSEMBLE: "Paper A's ensemble",
    PER_AD: "Per-ad mean",
}
TABLE = "cold_start"
Cohort = tuple[str, int]  # "ads" or "users", and how many impressions of each are revealed


@dataclass(frozen=True, eq=False, repr=False)
class ColdSplit:
    """Positions in a log: the rows to train on, and each cohort's rows to test on."""

    log: Log
    train: np.ndarray
    tests: dict[Cohort, np.ndarray]

    def __repr__(self) -> str:
        tested = sum(map(len, self.tests.values()))
        return f"Cold split of {self.log.name}: {len(self.train):,} rows to train on, {tested:,} to test on"

    def ids(self, kind: str) -> np.ndarray:
        return np.asarray(self.log.ads if kind == "ads" else self.log.users)

    def table(self) -> pd.DataFrame:
        rows = [{"part": "training", "revealed": "", "ids": "", **self._summary(self.train)}]
        for (kind, revealed), test in self.tests.items():
            ids = len(np.unique(self.ids(kind)[test]))
            rows.append(
                {"part": f"new {kind}", "revealed": str(revealed), "ids": f"{ids:,}", **self._summary(test)}
            )
        return pd.DataFrame(rows)

    def _summary(self, rows: np.ndarray) -> dict[str, object]:
        """The fingerprint is of the rows' ids and labels, in any order."""
        log = self.log
        names = [name for name in (log.schema.user, log.schema.ad, log.schema.time) if name]
        cells = log.frame[names].iloc[rows].astype("str").fillna("").assign(label=log.y[rows].astype(str))
        lines = sorted(map(",".join, cells.to_numpy().tolist()))
        digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()[:12]
        return {"rows": len(rows), "clicks": int(log.y[rows].sum()), "fingerprint": f"sha256:{digest}"}


def cold_split(log: Log, seed: int = 0, most: int | None = None) -> ColdSplit:
    """An id's cohort follows from its hash. At most about `most` warm rows are kept, by whole users."""
    columns = {kind: name for kind, name in (("ads", log.schema.ad), ("users", log.schema.user)) if name}
    if not columns:
        raise InputError(f"{log.name} has neither an ad id nor a user id, so nothing can be held out whole.")
    draws = {kind: _draws(log, name, seed) for kind, name in columns.items()}
    is_cold = {kind: draw % SLOTS < len(REVEALED) for kind, draw in draws.items()}
    cold_ids = np.sum(list(is_cold.values()), axis=0)
    in_training = cold_ids == 0
    if most and in_training.sum() > most:
        chance = list(draws.values())[-1] // SLOTS
        in_training &= chance <= np.sort(chance[in_training])[most - 1]

    order = np.arange(len(log)) if log.times is None else np.argsort(log.times, kind="stable")
    tests = {}
    for kind, draw in draws.items():
        ids = np.asarray(log.ads if kind == "ads" else log.users)
        for slot, revealed in enumerate(REVEALED):
            # A row whose ad and user are both cold would belong to two cohorts, so it is left out.
            rows = order[((draw % SLOTS == slot) & (cold_ids == 1))[order]]
            is_early = pd.Series(rows).groupby(ids[rows]).cumcount().to_numpy() < revealed
            tests[kind, revealed] = np.sort(rows[~is_early])
            in_training[rows[is_early & np.isin(ids[rows], ids[rows[~is_early]])]] = True
    return ColdSplit(log, np.flatnonzero(in_training), tests)


def _draws(log: Log, column: str, seed: int) -> np.ndarray:
    """For each row, 48 bits of its id's hash. A row without an id is warm."""
    ids = identities(log.frame, log.schema, column)
    digests = hashed(f"{seed}:{column}:{name}" for name in ids.cat.categories.tolist())
    return spread(np.array([int(digest[:12], 16) for digest in digests], np.int64), ids, SLOTS - 1)


@dataclass(frozen=True, eq=False, repr=False)
class ColdStart:
    """Each cohort's comparison resamples its own ads, or its own users."""

    split: ColdSplit
    comparisons: dict[Cohort, Comparison]

    def __repr__(self) -> str:
        return repr(self.split)

    def table(self) -> pd.DataFrame:
        rows = [
            {
                "new": kind,
                "revealed": revealed,
                "model": TITLES[name],
                **comparison.auc(name).columns("AUC"),
                **comparison.gain(name, ENSEMBLE).columns("AUC gain"),
                **comparison.calibration(name).columns("predicted / observed"),
            }
            for (kind, revealed), comparison in self.comparisons.items()
            for name in comparison.predictions
        ]
        return pd.DataFrame(rows)

    @styled
    def figure(self) -> Figure:
        table = self.table()
        table = table[~table["model"].isin([TITLES[ENSEMBLE], TITLES[PER_AD]])]
        kinds = list(table.groupby("new", sort=False))
        figure, all_axes = panels(len(kinds), height=3.0)
        for axes, (kind, part) in zip(all_axes, kinds, strict=True):
            forest(axes, part.assign(revealed=part["revealed"].astype(str)), "revealed", "AUC gain", "model")
            axes.axvline(0, color=GREY, linewidth=0.8)
            axes.set(title=f"New {kind}", ylabel="impressions revealed")
            axes.set_xlabel("AUC gain over paper A's ensemble (95% interval)")
        legend_below(figure, 2 * len(kinds))
        return figure

    def findings(self) -> list[Finding]:
        checks, sentences = [], []
        for (kind, revealed), comparison in self.comparisons.items():
            gain = comparison.gain("auto", ENSEMBLE).interval()
            if np.isnan(gain.low):
                continue
            sample = (
                f"{self.split.log.name}; {len(comparison.y):,} rows, {comparison.y.sum():,} clicks; one seed"
            )
            what = f"auto over the ensemble, new {kind}, {revealed} revealed"
            checks.append(gain_check(what, gain, table=TABLE, sample=sample, beside=revealed > 0))
            if revealed == 0:
                standing = {CONFIRMED: "ahead", REVERSED: "behind"}.get(checks[-1].direction, "level")
                linear = comparison.gain("logistic", ENSEMBLE).interval().value
                sentences.append(
                    f"For {kind} never seen, auto is {standing}: {gain:+.4f} AUC. Logistic regression,"
                    f" which like auto also gets the ids, has {linear:+.4f}."
                )
        claim = "Auto beats paper A's ensemble on ads and users never seen"
        return [Finding("ours", claim, " ".join(sentences), checks)] if sentences else []


def benchmark(study: Study) -> ColdStart | None:
    """On the run's last log. None, with the reason printed, where it cannot be run."""
    params, name = study.params, study.log_names[-1]
    if params.cold_start_training == 0:
        print("cold_start_training is 0, so the cold-start benchmark is left out.")
        return None
    is_own_sample = params.cold_start_rows and not params.rows
    log = study.sample(name, params.cold_start_rows, params.seed) if is_own_sample else study.log(name)
    try:
        split = cold_split(log, params.seed, params.cold_start_training)
        inner = random_split(log.y[split.train], params.seed, test_share=0.05, valid_share=0.05)
    except InputError as error:
        print(f"The cold-start benchmark is left out: {error}")
        return None
    test = np.concatenate(list(split.tests.values()))
    predictions = _predictions(study, split, split.train[np.union1d(inner.valid, inner.test)], test)

    comparisons, start = {}, 0
    for cohort, rows in split.tests.items():
        own = {model: p[start : start + len(rows)] for model, p in predictions.items()}
        comparison = Comparison(log.y[rows], own, split.ids(cohort[0])[rows], resamples=params.resamples)
        if comparison.has_enough_clicks:
            comparisons[cohort] = comparison
        start += len(rows)
    if not comparisons:
        print(f"The cold-start benchmark is left out: no cohort of {name} has enough clicks.")
    return ColdStart(split, comparisons) if comparisons else None


def _predictions(
    study: Study, split: ColdSplit, valid: np.ndarray, test: np.ndarray
) -> dict[str, np.ndarray]:
    """The ensemble has the paper's fields, which hold no id. The others also get the two ids."""
    log, schema = split.log, split.log.schema
    X = log.features("frozen" if schema.frozen else "profile")
    members = list(variants(study.params.models))
    fits = fit_on_split(
        study, log, X, Split(np.setdiff1d(split.train, valid), valid, test), members, range(1)
    )
    predictions = {ENSEMBLE: replace(fits, members=tuple(members)).by_seed(ENSEMBLE, "test")[0]}

    ids = {name: identities(log.frame, schema, name) for name in (schema.ad, schema.user) if name}
    shared = {"X": X.assign(**ids), "y": log.y, "seen": split.train, "test": test}
    own = {"auto": {"folds": study.params.auto_folds}}
    tasks = [{"estimator": make_model(name, min_count=1, **own.get(name, {})), **shared} for name in WITH_IDS]
    results = study.map(score_after_fit_on_all, tasks, "cold start")
    predictions |= {name: result["test"] for name, result in zip(WITH_IDS, results, strict=True)}
    if schema.ad:
        baseline = Baseline.of(log, split.train)
        predictions[PER_AD] = np.nan_to_num(baseline.by_ad(ids[schema.ad].iloc[test]), nan=baseline.rate)
    return predictions
