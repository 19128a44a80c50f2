"""Paper A's main claims about stages 1 and 2. Only fits on the paper's own recipe count in a verdict."""

from collections.abc import Sequence
from typing import Any

from ctr_helpers.ensemble import model_title
from ctr_helpers.ensemble.softmax import PAPER_A_MODELS
from ctr_helpers.evaluation import Estimate
from ctr_helpers.report.ledger import CONFIRMED, REVERSED, SHORT, Check, Finding, gain_check, level_check
from ctr_helpers.study.paper_a.attention import variants
from ctr_helpers.study.paper_a.ensemble import accuracy_gains, rivals
from ctr_helpers.study.paper_a.fits import ByLog, Fits
from ctr_helpers.study.paper_a.grid import AttentionGrid
from ctr_helpers.study.paper_a.published import GAIN_ROUNDING, ROUNDING, published_results, recipe_name
from ctr_helpers.study.settings import is_papers_recipe


def _evidence(fits: Fits, table: str, runs: str) -> dict[str, Any]:
    return {
        "table": table,
        "sample": f"{fits.size}; {runs}",
        "fewer_rows": len(fits.log) < published_results(fits)["rows"],
        "beside": not is_papers_recipe(fits.study, fits.recipe),
    }


def _where(fits: Fits) -> str:
    return f"on {fits.log.name}, {recipe_name(fits)}"


def _seeds(fits: Fits) -> str:
    return f"seeds: {len(fits.comparison[fits.names[-1]])}"


def _applies(fits: Fits) -> bool:
    """Another log, or other fields, say nothing about the paper. A simulated log shows the ledger at work."""
    return bool(published_results(fits)["models"]) or fits.log.simulated


def _delong(fits: Fits, name: str, over: str) -> str:
    """The paper's test, on each seed."""
    seeds = min(len(fits.comparison[name]), len(fits.comparison[over]))
    tests = [fits.comparison.delong(name, over, seed) for seed in range(seeds)]
    ahead = sum(gain > 0 and p < 0.05 for gain, p in tests)
    return f"DeLong finds a gain for {ahead} of {seeds} seeds (the first: p = {tests[0][1]:.3f})"


def _tally(checks: Sequence[Check]) -> str:
    counted = [check for check in checks if not check.beside]
    recipe = "the paper's recipe" if counted else "another recipe than the paper's"
    counted = counted or list(checks)
    directions, sizes = [check.direction for check in counted], [check.size for check in counted]
    text = f"On {recipe}, the gain is confirmed in {directions.count(CONFIRMED)} of {len(counted)} cases"
    text += f" and reversed in {directions.count(REVERSED)}."
    if SHORT in sizes:
        text += f" In {sizes.count(SHORT)}, our interval, on as many rows, lies below the published gain."
    if beside := [check.direction for check in checks if check not in counted]:
        text += f" On our recipe, it is confirmed in {beside.count(CONFIRMED)} of {len(beside)}."
    return text


def attention_findings(all_fits: ByLog, grid: AttentionGrid) -> list[Finding]:
    """Several samples decide, where the grid has them; otherwise the seeds of the one sample do."""

    def check(fits: Fits, model: str, gain: Estimate, table: str, runs: str) -> Check:
        return gain_check(
            f"{model_title(model)} {_where(fits)}",
            gain.interval(),
            published_results(fits)["models"].get(f"{model}_tr", {}).get("gain"),
            unit="%",
            margin=GAIN_ROUNDING,
            their_test=_delong(fits, f"{model}_tr", model),
            **_evidence(fits, table, runs),
        )

    checks: dict[tuple[str, str, str], Check] = {}
    models = [model for model in grid.models if model in PAPER_A_MODELS]
    for log, fits in all_fits.items():
        for model in models if _applies(fits) else []:
            gain = fits.comparison.percent_gain(f"{model}_tr", model)
            checks[log, fits.recipe, model] = check(fits, model, gain, "attention_gain", _seeds(fits))
    for (log, recipe), samples in grid.fits.items():
        for model in models if _applies(samples[0]) else []:
            if len(samples) > 1 or (log, recipe, model) not in checks:
                gain, runs = grid.gain(log, recipe, model, "the paper's"), f"samples: {len(samples)}"
                checks[log, recipe, model] = check(samples[0], model, gain, "attention_grid", runs)
    if not checks:
        return []
    ordered = sorted(checks.values(), key=lambda check: check.beside)
    found = _tally(ordered)
    if grid.fits:
        layer = grid.evenness()
        layer = layer[(layer["attention"] == "the paper's") & (layer["recipe"] == "paper")]
        found += (
            f" The layer's weights lie between {layer['1st percentile'].min():.2f} and"
            f" {layer['99th percentile'].max():.2f} times uniform, and it beats mean pooling on"
            f" {(layer['gain in % over mean pooling low'] > 0).sum()} of {len(layer)} logs."
        )
    return [Finding("A", "Self-attention raises each model's AUC", found, ordered)]


def ensemble_findings(*by_recipe: ByLog) -> list[Finding]:
    """An ensemble of other members than the paper's gives no verdict."""
    runs = [fits for all_fits in by_recipe for fits in all_fits.values() if _applies(fits)]
    runs = [fits for fits in runs if set(fits.members) == set(variants(PAPER_A_MODELS))]
    if not runs:
        return []
    findings = [_beats_members(runs), _reaches_its_auc(runs), _raises_accuracy(runs), _beats_logistic(runs)]
    return [finding for finding in findings if finding.checks]


def _beats_members(runs: Sequence[Fits]) -> Finding:
    checks = []
    for fits in runs:
        paper = published_results(fits)
        for role, rival in rivals(fits).items():
            stated = None
            if role == "best member" and paper["models"]:
                stated = paper["models"]["ensemble"]["gain"]
            elif rival in paper.get("ensemble_significantly_beats", []):
                stated = round(
                    100 * (paper["models"]["ensemble"]["auc"] / paper["models"][rival]["auc"] - 1), 2
                )
            elif role != "best member":
                continue
            checks.append(
                gain_check(
                    f"Over {role} {_where(fits)}",
                    fits.comparison.percent_gain("ensemble", rival).interval(),
                    stated,
                    unit="%",
                    margin=GAIN_ROUNDING,
                    their_test=_delong(fits, "ensemble", rival),
                    **_evidence(fits, "ensemble_gains", _seeds(fits)),
                )
            )
    return Finding("A", "The ensemble beats the single models", _tally(checks), checks)


def _reaches_its_auc(runs: Sequence[Fits]) -> Finding:
    checks, sentences = [], []
    for fits in runs:
        paper, auc = published_results(fits), fits.comparison.auc("ensemble").interval()
        if not paper["models"]:
            continue
        stated, evidence = paper["models"]["ensemble"]["auc"], _evidence(fits, "ensemble_gains", _seeds(fits))
        checks.append(level_check(f"AUC {_where(fits)}", auc, stated, margin=ROUNDING, **evidence))
        if fits.recipe == runs[0].recipe:
            sentences.append(
                f"On {len(fits.log):,} rows of {fits.log.name} it scores {auc}; the paper has {stated}"
                f" on {paper['rows']:,}."
            )
    return Finding("A", "The ensemble reaches its published AUC", " ".join(sentences), checks)


def _raises_accuracy(runs: Sequence[Fits]) -> Finding:
    checks, leads = [], []
    for fits in runs:
        paper, comparison = published_results(fits)["models"], fits.comparison
        accuracy = {name: 100 * row["accuracy"] for name, row in paper.items()}
        stated: list[float | None] = [None, None]
        if paper:
            pairs = variants(PAPER_A_MODELS)
            stated[0] = round(sum(accuracy[name] - accuracy[pairs[name]] for name in pairs) / len(pairs), 2)
            stated[1] = round(accuracy["ensemble"] - max(accuracy[name] for name in pairs), 2)
        for (what, gain), size in zip(accuracy_gains(fits).items(), stated, strict=True):
            evidence = _evidence(fits, "accuracy_gains", _seeds(fits))
            checks.append(
                gain_check(f"{what} {_where(fits)}", gain.interval(), size, unit=" points", **evidence)
            )
        constant = comparison.accuracy("constant")
        leads += [(comparison.accuracy(name) - constant).interval().value for name in fits.names]
    found = _tally(checks)
    found += f" No model of ours leads the constant answer by more than {100 * max(leads):.2f} points."
    return Finding("A", "Attention and the ensemble raise accuracy too", found, checks)


def _beats_logistic(runs: Sequence[Fits]) -> Finding:
    checks, sentences = [], []
    for fits in runs:
        gain = fits.comparison.percent_gain("ensemble", "logistic").interval()
        evidence = _evidence(fits, "ensemble_gains", _seeds(fits))
        evidence["beside"] = False  # the question is ours, so both recipes count
        checks.append(gain_check(f"Over logistic regression {_where(fits)}", gain, unit="%", **evidence))
        sentences.append(f"{gain:+.2f} {_where(fits)}")
    found = f"Its gain in percent of AUC is {'; '.join(sentences)}."
    return Finding("ours", "The ensemble beats logistic regression", found, checks)
