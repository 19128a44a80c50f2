"""Our results beside paper A's, and the verdict on each of its claims about stages 1 and 2."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from ctr_helpers.ensemble import model_title
from ctr_helpers.ensemble.softmax import PAPER_A_MODELS
from ctr_helpers.evaluation import Estimate
from ctr_helpers.report import published
from ctr_helpers.report.claims import Claim, arithmetic_claim, gain_claim, level_claim, with_fewer_rows
from ctr_helpers.study.comparisons import best_member
from ctr_helpers.study.contest import CONSTANT, Contest, leaderboard, with_interval
from ctr_helpers.study.fitting import ENSEMBLE

AUC_MARGIN = 0.01  # about what another sample or split moves AUC by


def _published(contest: Contest) -> dict[str, Any]:
    """The paper's table for this log, by model title. Empty if it used another log or other fields."""
    table = published()["paper_a"]["results"].get(contest.name, {}) if contest.features == "frozen" else {}
    return table | {"models": {model_title(name): row for name, row in table.get("models", {}).items()}}


def _percent_gains(contest: Contest) -> dict[str, Estimate]:
    """As in the paper: a -TR model over its baseline, and the ensemble over its best member."""
    rivals = {title: title.removesuffix("-TR") for title in contest.test if title.endswith("-TR")}
    if ENSEMBLE in contest.test:
        rivals[ENSEMBLE] = best_member(contest)
    return {title: contest.aucs[title].percent_over(contest.aucs[rival]) for title, rival in rivals.items()}


def results_table(contest: Contest) -> tuple[pd.DataFrame, str, str]:
    """Table 3 or 4, with the name and the caption to save it under."""
    paper, gains = _published(contest), _percent_gains(contest)
    table = leaderboard([contest])[
        ["model", "AUC", "AUC sd", "AUC low", "AUC high", "accuracy", "accuracy sd"]
    ]
    gain_columns = [
        with_interval("gain in %", gains[title]) if title in gains else {} for title in table.model
    ]
    table = table.join(pd.DataFrame(gain_columns))
    caption = f"{contest.name}, random split. Ours: {contest.size}; mean ± sd over seeds [95% interval]."
    if paper["models"]:
        theirs = pd.DataFrame(paper["models"]).T[["auc", "accuracy", "gain"]]
        table = table.join(
            theirs.set_axis(["paper AUC", "paper accuracy", "paper gain in %"], axis=1), on="model"
        )
        caption = f"Paper A's {paper['table']}: {caption} The paper: {paper['rows']:,} rows."
    return table, f"main_results_{contest.name}", caption


def _gain_claims(contest: Contest, texts: dict[str, str]) -> Iterator[Claim]:
    paper = _published(contest)["models"]
    for title, gain in _percent_gains(contest).items():
        if title in texts and (title in paper or contest.log.simulated):
            size = f"{contest.size}, {len(gain.seeds)} seeds"
            stated = paper.get(title, {}).get("gain")
            yield gain_claim("A", f"{texts[title]} on {contest.name}", stated, gain.interval(), size, "%")


def attention_claims(contests: Sequence[Contest]) -> list[Claim]:
    return [
        claim
        for contest in contests
        for claim in _gain_claims(
            contest,
            {
                title: f"Self-attention raises {title.removesuffix('-TR')}'s AUC"
                for title in contest.attention
            },
        )
    ]


def ensemble_claims(contests: Sequence[Contest]) -> list[Claim]:
    claims: list[Claim] = []
    for contest in contests:
        paper = _published(contest)
        claims += [_gains_follow(contest.name, paper)] if paper["models"] else []
        if set(contest.attention) != {model_title(f"{name}_tr") for name in PAPER_A_MODELS}:
            print(
                f"The ensemble on {contest.name} has other members than the paper's, so it gives no verdict."
            )
            continue
        ensemble = contest.aucs[ENSEMBLE]
        size = f"{contest.size}, {len(ensemble.seeds)} seeds"
        claims += _gain_claims(contest, {ENSEMBLE: "The ensemble beats its best member"})
        if not paper["models"]:
            continue
        level = paper["models"][ENSEMBLE]["auc"]
        text = f"The ensemble reaches its published AUC on {contest.name}"
        reached = level_claim("A", text, level, ensemble.interval(), size, AUC_MARGIN)
        claims.append(with_fewer_rows(reached) if len(contest.log) < paper["rows"] else reached)
        for title in map(model_title, paper.get("ensemble_significantly_beats", [])):
            if title in contest.test:
                stated = round(level - paper["models"][title]["auc"], 4)
                gain = (ensemble - contest.aucs[title]).interval()
                claims.append(
                    gain_claim("A", f"The ensemble beats {title} on {contest.name}", stated, gain, size)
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


def auc_overview(contests: Sequence[Contest]) -> pd.DataFrame:
    return pd.DataFrame(
        {"log": contest.name, "model": title, "paper AUC": paper.get(title, {}).get("auc")}
        | with_interval("AUC", auc)
        for contest in contests
        for paper in [_published(contest)["models"]]
        for title, auc in contest.aucs.items()
        if title != CONSTANT
    )
