"""Notebook 05's experiments and ablations."""

import numpy as np
import pandas as pd

from ctr_helpers.ensemble import model_title, selection
from ctr_helpers.ensemble.resampling import smote_traces
from ctr_helpers.ensemble.stacking import Recipe, Stack
from ctr_helpers.evaluation import auc
from ctr_helpers.report import stacking_claims as claims
from ctr_helpers.report import stacking_figures as figures
from ctr_helpers.report import stacking_tables as tables
from ctr_helpers.report.stacking_tables import CONTROL, SELECTED, SMOTE, STACK, UNDER
from ctr_helpers.study.stacking_setup import Setup

Stacks = dict[str, Stack]
PAIRED = "Intervals are 95%, and paired by user."


def fit_on_all_features(setup: Setup) -> Stacks:
    return setup.stacker.fit(setup.parts, {CONTROL: Recipe(), UNDER: Recipe("under"), SMOTE: Recipe("smote")})


def fit_on_top_features(setup: Setup, ranking: list[str]) -> Stacks:
    top = ranking[: setup.study.params.top_features]
    return setup.stacker.fit(setup.parts, {SELECTED: Recipe("smote", top)})


def show_balance(setup: Setup, stacks: Stacks) -> None:
    counts = {f"Training: {name}": stack.members.balance[0, 1] for name, stack in stacks.items()}
    counts |= {"Validation": np.bincount(setup.parts.y_valid), "Test": np.bincount(setup.y)}
    table = pd.DataFrame(counts, ["no click", "click"]).T.rename_axis("rows").reset_index()
    table["click rate"] = table["click"] / (table["click"] + table["no click"])
    caption = "Class balance before and after resampling, in the first fold's training part."
    setup.study.table(table, "stack_balance", caption)
    setup.study.figure(figures.balance(table), "stack_balance", caption)


def show_smote_traces(setup: Setup) -> None:
    task = {"X": setup.parts.X, "y": setup.parts.y, "seed": setup.stacker.seed}
    table = pd.DataFrame(setup.study.map(smote_traces, [task], "SMOTE's traces")[0])
    setup.study.table(
        table.sort_values("values", ascending=False, kind="stable"),
        "stack_smote_traces",
        "What interpolating ids does: the share of synthetic rows whose code is fractional, and the share"
        " whose rounded code is foreign: a value that no real row of their class has.",
    )


def show_metrics(setup: Setup, stacks: Stacks) -> pd.DataFrame:
    rows = []
    for experiment, stack in stacks.items():
        scores = setup.scores(stack)
        aucs = setup.aucs({model: own.recalibrated for model, own in scores.items()})
        rows += [
            {"experiment": experiment, "model": model}
            | tables.metrics(setup.y, own, aucs[model], setup.users)
            | {"uncorrected log loss": tables.log_loss(setup.y, own.uncorrected)}
            for model, own in scores.items()
        ]
    table = pd.DataFrame(rows)
    setup.study.table(
        tables.with_intervals(table, "AUC"),
        "stack_metrics",
        "Every model in every experiment, on real test rows. Accuracy, precision and recall use the"
        " uncorrected score at 0.5; precision is blank where no click is predicted.",
    )
    constant = tables.log_loss(setup.y, np.full(len(setup.y), setup.parts.y.mean()))
    print(f"Always predicting the click rate: accuracy {1 - setup.y.mean():.4f}, log loss {constant:.4f}.")
    return table


def show_errors(setup: Setup, stacks: Stacks) -> None:
    study, scores = setup.study, {name: setup.scores(stack) for name, stack in stacks.items()}
    counts, caption = (
        tables.confusions(setup.y, scores),
        "Confusion matrices, from uncorrected scores at 0.5.",
    )
    study.table(counts, "stack_confusion", caption)
    study.figure(figures.confusion_matrices(counts), "stack_confusion", caption)
    study.figure(figures.roc_curves(setup.y, scores), "stack_roc", "ROC curves on the test rows.")


def compare_experiments(setup: Setup, stacks: Stacks, metrics: pd.DataFrame) -> None:
    study, aucs = setup.study, setup.aucs({name: stack.test for name, stack in stacks.items()})
    gaps = [(aucs[name] - aucs[CONTROL]).interval().columns("AUC over control") for name in stacks]
    ours = metrics[metrics["model"] == STACK].reset_index(drop=True).join(pd.DataFrame(gaps))
    caption = f"The stack across experiments, beside the AUC published for Avazu. {PAIRED}"
    study.table(tables.across_experiments(ours), "stack_experiments", caption)
    study.figure(figures.experiments(metrics), "stack_experiments", "Every model across experiments.")
    tuned = pd.DataFrame([{"experiment": name} | stack.tuned for name, stack in stacks.items()])
    study.table(tuned, "stack_meta_settings", "The meta-model's settings, as cross-validation chose them.")
    members = setup.aucs({name: p.to_numpy() for name, p in stacks[SELECTED].members.test.items()})
    setup.claims(claims.experiments(ours.set_index("experiment"), aucs, members, len(setup.log), setup.size))


def compare_combiners(setup: Setup, stacks: Stacks) -> None:
    y_valid, parts = setup.parts.y_valid, []
    for experiment, stack in stacks.items():
        members = stack.members
        best = max(members.valid, key=lambda name: auc(y_valid, members.valid[name]))
        rivals = members.blends(y_valid) | {tables.BEST: members.test[best].to_numpy()}
        part = _against(setup, {STACK: stack.test} | rivals, "combiner", "stack's lead")
        parts.append(part.assign(experiment=experiment)[["experiment", *part]])
    table = pd.concat(parts, ignore_index=True)
    caption = (
        f"The stack against simpler uses of its members. The best one is chosen on validation rows. {PAIRED}"
    )
    setup.study.table(table, "stack_combiners", caption)
    figure = figures.leads(table, "experiment", "stack's lead", hue="combiner")
    setup.study.figure(figure, "stack_combiners", "The stack's lead in AUC over simpler uses of its members.")
    setup.claims(claims.combiners(table[table["experiment"] == SELECTED].set_index("combiner"), setup.size))


def compare_selections(setup: Setup, stacks: Stacks) -> None:
    params, X, y = setup.study.params, setup.parts.X, setup.parts.y
    draws = {f"Random {n + 1}": selection.at_random(X, params.seed + n) for n in range(params.random_draws)}
    rankings = draws | {
        "Variance": selection.by_variance(X),
        "Mutual information": selection.by_mutual_information(X, y, params.seed),
    }
    recipes = {name: Recipe("smote", ranking[: params.top_features]) for name, ranking in rankings.items()}
    fitted = {"SHAP": stacks[SELECTED]} | setup.stacker.fit(setup.parts, recipes)
    kept = [(name, ", ".join(stack.recipe.features or [])) for name, stack in fitted.items()]
    caption = f"The {params.top_features} features that each method keeps, best first."
    setup.study.table(pd.DataFrame(kept, columns=["selection", "features"]), "stack_selected", caption)
    predictions = {name: stack.test for name, stack in fitted.items() if name not in draws}
    predictions |= {
        "Random": np.stack([fitted[name].test for name in draws]),
        "All features": stacks[SMOTE].test,
    }
    table = _against(setup, predictions, "selection", "SHAP's lead")
    caption = f"SMOTE stacks by feature selection. Random is the mean of {len(draws)} draw(s). {PAIRED}"
    setup.study.table(table, "stack_selection", caption)
    setup.study.figure(figures.leads(table, "selection", "SHAP's lead"), "stack_selection", caption)
    setup.claims(claims.selections(table.set_index("selection"), setup.size))


def drop_each_model(setup: Setup, stacks: Stacks) -> None:
    """Only the meta-model is fitted again: the base models' fits come from the cache."""
    whole = stacks[SELECTED]
    recipes = {
        f"Without {model_title(model)}": Recipe("smote", whole.recipe.features, without=model)
        for model in setup.stacker.models
    }
    fitted = {"Whole stack": whole} | setup.stacker.fit(setup.parts, recipes)
    table = _against(
        setup, {name: stack.test for name, stack in fitted.items()}, "stack", "whole stack's lead"
    )
    setup.study.table(table, "stack_members", f"The {SELECTED} stack without each base model. {PAIRED}")
    setup.claims(claims.members(table.set_index("stack"), setup.size))


def show_context(setup: Setup, metrics: pd.DataFrame) -> None:
    setup.study.table(
        tables.context(metrics[metrics["model"] == STACK], setup.log.name, len(setup.log)),
        "stack_context",
        "Ours beside results on Avazu that paper B cites, and the BARS benchmark. Rows and protocols differ,"
        " so these are context, not a ranking.",
    )


def _against(setup: Setup, predictions: dict[str, np.ndarray], label: str, lead: str) -> pd.DataFrame:
    """Each entry's AUC and log loss, and how far the first entry's AUC leads it."""
    aucs, first = setup.aucs(predictions), next(iter(predictions))
    return pd.DataFrame(
        {label: name}
        | aucs[name].interval().columns("AUC")
        | {"log loss": tables.log_loss(setup.y, setup.tested(p))}
        | ({} if name == first else (aucs[first] - aucs[name]).interval().columns(lead))
        for name, p in predictions.items()
    )
