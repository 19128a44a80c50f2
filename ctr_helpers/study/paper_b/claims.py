"""Paper B's main claims, and ours about the order of SMOTE, each judged from the predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ctr_helpers.ensemble import model_title
from ctr_helpers.ensemble.attribution import Attribution
from ctr_helpers.evaluation import Comparison, Interval
from ctr_helpers.report.ledger import CONFIRMED, OPEN, REVERSED, Check, Finding, gain_check, level_check
from ctr_helpers.study.paper_b import published
from ctr_helpers.study.paper_b.experiments import BEST, MEAN, Experiments, Leads
from ctr_helpers.study.paper_b.explaining import overlap
from ctr_helpers.study.paper_b.leak import BEFORE_FOLDS, INSIDE_FOLDS, LEAKY, UNSEEN, Orders
from ctr_helpers.study.paper_b.published import CONTROL, PAPER, ROUNDING, SELECTED, SMOTE, UNDER
from ctr_helpers.study.paper_b.trial import Scores
from ctr_helpers.study.quoted import published as quoted
from ctr_helpers.study.settings import RECIPE_TITLES

MARGIN = 2 * ROUNDING  # of a difference between two printed figures
RANKING_MARGIN = 2  # of the published top ten


@dataclass(frozen=True)
class Arm:
    """One recipe's stacks, by experiment. Only a faithful arm counts towards a verdict."""

    recipe: str
    scores: Scores
    rows: int
    is_faithful: bool

    @classmethod
    def of(cls, experiments: Experiments) -> "Arm":
        trial = experiments.trial
        return cls(trial.recipe, experiments.scores, len(trial.log), trial.is_faithful)

    def gain(self, experiment: str, over: str) -> Interval:
        return self.scores.corrected.gain(experiment, over).interval()

    def level_check(self, what: str, ours: Interval, theirs: float, **options: Any) -> Check:
        return level_check(self._named(what), ours, theirs, **self._conditions | options)

    def gain_check(self, what: str, ours: Interval, theirs: float | None = None, **options: Any) -> Check:
        stated = None if theirs is None else round(theirs, 2)
        return gain_check(self._named(what), ours, stated, **self._conditions | options)

    def match_check(self, what: str, ours: Interval, table: str) -> Check:
        """A wide interval around zero is no evidence that two AUCs match."""
        direction = OPEN
        if ours.low > -MARGIN:
            direction = CONFIRMED
        elif ours.high < -MARGIN:
            direction = REVERSED
        check = self.gain_check(what, ours, table=table)
        return replace(check, published=f"no loss beyond {MARGIN:g}", direction=direction, rule="match")

    def _named(self, what: str) -> str:
        return what if self.recipe == "paper" else f"{what}, under {RECIPE_TITLES[self.recipe]}"

    @property
    def _conditions(self) -> dict[str, Any]:
        return {
            "table": "stack_experiments",
            "sample": f"{self.rows:,} rows, {len(self.scores.corrected.y):,} of them test rows; one seed",
            "fewer_rows": self.rows < PAPER["rows"],
            "margin": MARGIN,
            "beside": not self.is_faithful,
        }


def findings(
    experiments: Experiments, other: Experiments, attribution: Attribution, selections: Leads, members: Leads
) -> list[Finding]:
    """None on another real log, which says nothing about claims made for Avazu."""
    trial = experiments.trial
    if not (trial.is_published_log or trial.log.simulated):
        return []
    main = Arm.of(experiments)
    arms = sorted([main, Arm.of(other)], key=lambda arm: arm.recipe != "paper")
    shared = overlap(attribution.ranking, attribution.fold_ranks) if trial.is_published_log else None
    base_models = experiments.model_scores[SELECTED].corrected
    return [
        headline(*arms),
        resampling(*arms),
        selection(main, selections, shared),
        stacking(main, experiments.combiners(SELECTED), members, base_models),
    ]


def headline(paper: Arm, ours: Arm) -> Finding:
    theirs, scores = published.scores(SELECTED), paper.scores.intervals(SELECTED)
    checks = [
        paper.level_check(
            f"SMOTE + SHAP stack: {metric}",
            scores[metric],
            theirs[metric],
            margin=ROUNDING,
            lower_is_better=metric == "log loss",
        )
        for metric in ("AUC", "accuracy", "precision", "recall", "log loss")
        if not np.isnan(scores[metric].value)  # precision, if no click is predicted
    ]
    cited = max(entry.get("auc", 0) for entry in PAPER["cited_on_avazu"])
    area = ours.scores.intervals(SELECTED)["AUC"]
    checks += [
        paper.level_check("Its AUC against the best that the paper cites", scores["AUC"], cited, margin=0),
        ours.level_check("SMOTE + SHAP stack: AUC", area, theirs["AUC"], margin=ROUNDING),
    ]
    found = (
        f"Run as stated on {paper.rows:,} rows, it scores an AUC of {scores['AUC']:.3f}, and {area.value:.3f}"
        f" under our recipe. More rows would add to that, but the best entry in the BARS benchmark, on all"
        f" 40M, is {quoted()['bars']['auc']['best']:.3f}."
    )
    return Finding("B", f"The stack reaches an AUC of {theirs['AUC']} on Avazu", found, checks)


def resampling(paper: Arm, ours: Arm) -> Finding:
    smote, under = published.scores(SMOTE), published.scores(UNDER)
    what, gain = "SMOTE over under-sampling", smote["AUC"] - under["AUC"]
    accuracy, table = paper.scores.accuracy_gain(SMOTE, UNDER), "stack_resampling"
    checks = [
        paper.gain_check(f"{what}: AUC", paper.gain(SMOTE, UNDER), gain, table=table),
        paper.gain_check(f"{what}: accuracy", accuracy, smote["accuracy"] - under["accuracy"], table=table),
        paper.level_check(
            "Under-sampling stack: AUC",
            paper.scores.intervals(UNDER)["AUC"],
            under["AUC"],
            margin=ROUNDING,
            beside=True,
        ),
        paper.gain_check(
            "SMOTE over no resampling, our control: AUC", paper.gain(SMOTE, CONTROL), beside=True
        ),
        ours.gain_check(f"{what}: AUC", ours.gain(SMOTE, UNDER), gain, table=table),
    ]
    found = (
        f"Against under-sampling, SMOTE changes AUC by {paper.gain(SMOTE, UNDER):+.3f} and accuracy by"
        f" {accuracy.value:+.2f}, to {paper.scores.row(SMOTE)['accuracy']:.3f}; always answering"
        f" 'no click' scores {1 - paper.scores.corrected.y.mean():.3f}. Against no resampling, it changes"
        f" AUC by {paper.gain(SMOTE, CONTROL):+.3f}."
    )
    return Finding("B", "SMOTE beats under-sampling", found, checks)


def selection(arm: Arm, leads: Leads, shared: Interval | None) -> Finding:
    rivals = {name: leads.over(name) for name in ("Random", "Variance", "Mutual information")}
    kept, table = leads.over("All features"), "stack_selection"
    checks = [arm.match_check("SHAP's features against all: AUC", kept, table)]
    checks += [
        arm.gain_check(f"SHAP over {name.lower()} selection: AUC", own, table=table)
        for name, own in rivals.items()
    ]
    found = (
        f"Keeping SHAP's features changes AUC by {kept:+.3f}. Its lead over the other selections runs from"
        f" {_span(rivals)}."
    )
    if shared:
        theirs = len(PAPER["shap_ranking"])
        what = "Features shared with the published ten (range over folds)"
        checks.append(
            arm.level_check(what, shared, theirs, margin=RANKING_MARGIN, spec=".0f", table="shap_agreement")
        )
        found += f" {shared.value:.0f} of its top ten are among the published ten."
    return Finding("B", "SHAP's ten features match all, and beat other selections", found, checks)


def stacking(arm: Arm, combiners: Leads, members: Leads, base_models: Comparison) -> Finding:
    best = combiners.over(BEST)
    checks = [arm.match_check("The stack against its best base model: AUC", best, "stack_combiners")]
    for model, theirs in PAPER["stack_without"].items():
        title, cost = model_title(model), published.scores(SELECTED)["AUC"] - theirs["auc"]
        if f"Without {title}" in members:
            lost = members.over(f"Without {title}")
            checks.append(arm.gain_check(f"AUC lost without {title}", lost, cost, table="stack_members"))
        if {title, "DeepFM"} <= set(base_models.predictions):
            lead = published.scores(SELECTED, model)["AUC"] - published.scores(SELECTED, "deepfm")["AUC"]
            ours = base_models.gain(title, "DeepFM").interval()
            checks.append(arm.gain_check(f"{title} over DeepFM: AUC", ours, lead, table="stack_base_models"))
    what = "The stack over a plain mean, our control: AUC"
    checks.append(arm.gain_check(what, combiners.over(MEAN), table="stack_combiners", beside=True))
    costs = {name: members.over(name) for name in list(members.comparison.predictions)[1:]}
    found = (
        f"Against its best base model, the stack changes AUC by {best:+.3f}. What it loses without one base"
        f" model runs from {_span(costs)}."
    )
    return Finding("B", "The stack matches its best model, and needs DNN and GDCN", found, checks)


def leak(orders: Sequence[Orders]) -> Finding:
    checks, sentences = [], []
    for own in orders:
        shared: dict[str, Any] = {"table": "stack_leak_gains"}
        shared["sample"] = f"{own.rows:,} rows of {own.log}; {own.seeds} seed(s)"
        for order, what in (
            (LEAKY, "reported AUC, SMOTE before the split over inside the folds"),
            (UNSEEN, "the same on real test rows"),
            (BEFORE_FOLDS, "SMOTE before the folds over inside them"),
        ):
            gain = own.over_inside(order).interval()
            checks.append(gain_check(f"{own.log}: {what}", gain, beside=order != LEAKY, **shared))
        leaky, unseen, inside = (own.auc(order).seeds.mean() for order in (LEAKY, UNSEEN, INSIDE_FOLDS))
        sentences.append(
            f"On {own.log} it reports an AUC of {leaky:.3f} for a stack that scores {unseen:.3f} on real"
            f" rows; SMOTE inside the folds gives {inside:.3f}."
        )
    return Finding("ours", "SMOTE before the split inflates the reported AUC", " ".join(sentences), checks)


def _span(gains: Mapping[str, Interval]) -> str:
    lowest, highest = (pick(gains, key=lambda name: gains[name].value) for pick in (min, max))
    return " to ".join(f"{gains[name]:+.3f} ({name[0].lower()}{name[1:]})" for name in (lowest, highest))
