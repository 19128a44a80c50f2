"""Our results beside paper A's, and the verdict on each of its claims about stages 1 and 2."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ctr_helpers.ensemble import model_title
from ctr_helpers.ensemble.softmax import PAPER_A_MODELS
from ctr_helpers.evaluation import Estimate
from ctr_helpers.report import published
from ctr_helpers.report.claims import Claim, arithmetic_claim, gain_claim, level_claim, with_fewer_rows
from ctr_helpers.study.paper_a.attention import variants
from ctr_helpers.study.paper_a.fits import ByLog, Fits, by_log

AUC_MARGIN = 0.01  # about what another sample or split moves AUC by


def _published(fits: Fits) -> dict[str, Any]:
    """The paper's table for this log. It has no models if the paper used another log or other fields."""
    tables = published()["paper_a"]["results"] if fits.study.params.features == "frozen" else {}
    return tables.get(fits.log.name, {"models": {}})


def _percent_gains(fits: Fits) -> dict[str, Estimate]:
    """As in the paper: a -TR model over its baseline, and the ensemble over its best member."""
    rivals = {name: baseline for name, baseline in variants(fits.names).items() if name in fits.names}
    if fits.members:
        rivals["ensemble"] = fits.best_member
    return {name: fits.comparison.percent_gain(name, rival) for name, rival in rivals.items()}


def results_table(fits: Fits) -> tuple[pd.DataFrame, str]:
    """Table 3 or 4, and its caption."""
    paper, comparison = _published(fits), fits.comparison
    table = comparison.metrics().set_axis(list(comparison.predictions))
    table = table[["model", "AUC", "AUC sd", "AUC low", "AUC high", "accuracy", "accuracy sd"]]
    gains = {name: gain.columns("gain in %") for name, gain in _percent_gains(fits).items()}
    table = table.join(pd.DataFrame(gains).T)
    caption = f"{fits.log.name}, random split. Ours: {fits.size}; mean ± sd over seeds [95% interval]."
    if paper["models"]:
        columns = {"auc": "paper AUC", "accuracy": "paper accuracy", "gain": "paper gain in %"}
        table = table.join(pd.DataFrame(paper["models"]).T[list(columns)].rename(columns=columns))
        caption = f"Paper A's {paper['table']}: {caption} The paper: {paper['rows']:,} rows."
    return table.reset_index(drop=True), caption


def _gain_claims(fits: Fits, texts: dict[str, str]) -> Iterator[Claim]:
    paper = _published(fits)["models"]
    for name, gain in _percent_gains(fits).items():
        if name in texts and (name in paper or fits.log.simulated):
            size = f"{fits.size}, {len(gain.seeds)} seeds"
            stated = paper.get(name, {}).get("gain")
            yield gain_claim("A", f"{texts[name]} on {fits.log.name}", stated, gain.interval(), size, "%")


def attention_claims(all_fits: ByLog) -> list[Claim]:
    claims: list[Claim] = []
    for fits in all_fits.values():
        texts = {f"{name}_tr": f"Self-attention raises {model_title(name)}'s AUC" for name in fits.names}
        claims += _gain_claims(fits, texts)
    return claims


def ensemble_claims(all_fits: ByLog) -> list[Claim]:
    claims: list[Claim] = []
    for log, fits in all_fits.items():
        paper = _published(fits)
        if paper["models"]:
            titled = {model_title(name): row for name, row in paper["models"].items()}
            claims.append(_gains_follow(log, paper | {"models": titled}))
        if set(fits.members) != set(variants(PAPER_A_MODELS)):
            print(f"The ensemble on {log} has other members than the paper's, so it gives no verdict.")
            continue
        ensemble = fits.comparison.auc("ensemble")
        size = f"{fits.size}, {len(ensemble.seeds)} seeds"
        claims += _gain_claims(fits, {"ensemble": "The ensemble beats its best member"})
        if not paper["models"]:
            continue
        level = paper["models"]["ensemble"]["auc"]
        text = f"The ensemble reaches its published AUC on {log}"
        reached = level_claim("A", text, level, ensemble.interval(), size, AUC_MARGIN)
        claims.append(with_fewer_rows(reached) if len(fits.log) < paper["rows"] else reached)
        for name in paper.get("ensemble_significantly_beats", []):
            stated = round(level - paper["models"][name]["auc"], 4)
            gain = fits.comparison.gain("ensemble", name).interval()
            claims.append(
                gain_claim("A", f"The ensemble beats {model_title(name)} on {log}", stated, gain, size)
            )
    return claims


def _gains_follow(name: str, paper: dict[str, Any]) -> Claim:
    """Whether each printed gain follows from the two printed AUCs, given their rounding."""
    wrong = {}
    for title, row in paper["models"].items():
        if title.endswith("-TR"):
            before = paper["models"][title.removesuffix("-TR")]["auc"]
            gain = 100 * (row["auc"] / before - 1)
            if abs(gain - row["gain"]) > 100 * 0.0001 / before + 0.005:
                wrong[f"{title} {row['gain']}%"] = f"{title} {gain:.2f}%"
    text = f"The gains in {paper['table']} ({name}) follow from its AUCs"
    return arithmetic_claim(
        "A", text, ", ".join(wrong) or "four gains", ", ".join(wrong.values()) or "all agree", not wrong
    )


def beside_published(all_fits: ByLog) -> pd.DataFrame:
    """Every model's AUC, and the published one."""
    tables = {log: results_table(fits)[0] for log, fits in all_fits.items()}
    return by_log(tables).query("model != 'Constant'")
