"""The steps of notebook 06 that use the demo's simulated users."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ctr_helpers.data import demo_ads, demo_users, simulate_rows
from ctr_helpers.evaluation import Interval, mean_interval
from ctr_helpers.files import atomic_path
from ctr_helpers.report.ledger import Finding, level_check
from ctr_helpers.rerank import (
    SHOWN,
    Recommendation,
    Recommender,
    TemplateWriter,
    Weights,
    demo_model,
    make_writer,
)
from ctr_helpers.rerank.briefs import Writer
from ctr_helpers.rerank.readability import readability
from ctr_helpers.rerank.writers.hosted import HostedWriter
from ctr_helpers.rerank.writers.local import LocalWriter
from ctr_helpers.study.quoted import published
from ctr_helpers.study.reranking.cards import Cards, Deck
from ctr_helpers.study.reranking.methods import ENSEMBLE, alone, measure, pipelines, terms_of, variety
from ctr_helpers.study.run import Study

FEEDBACK_ROWS = 5_000
EASE_MARGIN = 10  # one band of Flesch's scale


def _visits(count: int, seed: int) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Each user apart from their context: the kind of site that they are on."""
    return [
        (user, {"site_category": user.pop("site_category")})
        for user in demo_users(count, seed).to_dict("records")
    ]


def _name(result: Recommendation) -> str:
    models = re.sub(r"\S+/|-Instruct", "", result.writer_model or "")
    return f"{result.writer}: {models}" if models else str(result.writer)


def guard_counts(results: Sequence[Recommendation]) -> dict[str, object]:
    ads = [ad for result in results for ad in result.ads]
    causes = Counter(cause for ad in ads for cause in ad.replaced().values())
    row: dict[str, object] = {"writer": _name(results[0]), "cards": len(ads)}
    row["personal lines"] = sum(ad.personal is not None for ad in ads)
    row["reasons"] = sum(ad.reason is not None for ad in ads)
    for part in ("message", "reason"):
        row[f"own {part}s"] = sum(part in ad.reworded for ad in ads)
        row[f"{part}s refused"] = sum(part in ad.replaced() for ad in ads)
    return row | {"causes": ", ".join(f"{cause} {count}" for cause, count in causes.most_common())}


def _flesch(results: Sequence[Recommendation]) -> tuple[int, dict[str, Interval]]:
    """Means over users, of the reasons that the writer itself wrote."""
    own = [
        (result.user_id, ad.reason)
        for result in results
        for ad in result.ads
        if ad.reason and (result.writer == "template" or "reason" in ad.reworded)
    ]
    users = [user for user, _ in own]
    if len(set(users)) < 2:
        return len(own), {}
    by_user = readability(reason for _, reason in own).groupby(users).mean()
    return len(own), {name: mean_interval(values) for name, values in by_user.items()}


def latency_finding(cost: Mapping[str, Any]) -> Finding:
    """The paper timed Gemini's API, so no other writer can test its figure."""
    low, high = published()["paper_a"]["latency_ms"]
    claim, checks = f"Gemini answers in {low} to {high} ms", []
    found = "It needs a Gemini key, which this run did not use."
    if cost["writer"].startswith("gemini") and "ms a call" in cost:
        ours = Interval(cost["ms a call"], cost["ms a call low"], cost["ms a call high"])
        found = f"A call took {ours:.0f} ms ({cost['writer']}; the paper timed Gemini 2.5)."
        size: dict[str, Any] = {"margin": (high - low) / 2, "lower_is_better": True, "spec": ".0f"}
        sample = f"{cost['calls']} calls"
        checks = [
            level_check("ms a call", ours, (low + high) / 2, table="reranking_latency", sample=sample, **size)
        ]
    elif cost["writer"] != "template":
        found += f" Our writer ({cost['writer']}) is timed in the table reranking_latency."
    return Finding("A", claim, found, checks)


class Demo:
    """All three stages in the paper's setting, with templates and with the chosen writer."""

    def __init__(self, study: Study) -> None:
        self.study, params = study, study.params
        self.recommender = Recommender(
            demo_model(study.cache_dir),
            demo_ads(),
            embedder=params.embedder,
            feedback=simulate_rows(FEEDBACK_ROWS, seed=1)[["ad_id", "click"]],  # not the model's rows
            weights=Weights.parse(params.term_weights),
            cache_dir=study.cache_dir,
        )
        self.visits = _visits(params.example_users, params.seed)
        self.runs: list[list[Recommendation]] = []
        self._costs: list[dict[str, Any]] = []
        self._run(TemplateWriter())
        if params.writer != "template":
            self._run(make_writer(params.writer, params.writer_model, study.cache_dir))

    def __repr__(self) -> str:
        return f"{self.recommender}, run for {len(self.visits)} simulated users"

    def _run(self, writer: Writer) -> None:
        self.recommender.exposure.seen[:] = 0
        self.runs.append(self.recommender.recommend_batch(self.visits, shortlist=SHOWN, writer=writer))
        cost: dict[str, Any] = {"writer": _name(self.runs[-1][0])}
        if isinstance(writer, LocalWriter):
            cost["core-seconds a user"] = writer.seconds / len(self.visits)
        elif isinstance(writer, HostedWriter) and len(writer.client.latencies) > 1:
            cost["calls"] = len(writer.client.latencies)
            cost |= mean_interval(1000 * np.array(writer.client.latencies)).columns("ms a call")
        self._costs.append(cost)

    def weights(self) -> pd.DataFrame:
        return pd.DataFrame([self.recommender.weights.model_dump()])

    def cards(self) -> Deck:
        """The first users' five ads, before and after stage 3."""
        cards = []
        for (user, context), after in zip(self.visits, self.runs[-1], strict=True):
            title = (
                f"Simulated user {user['user_id']}: likes {user['interest']}, on a {user['device_type']}, "
                f"reading about {context['site_category']}"
            )
            before = self.recommender.by_click(user, context)
            cards.append(Cards(title, before, after, self.recommender.pool.by_id))
        return Deck(cards[: self.study.params.example_cards])

    def examples(self) -> pd.DataFrame:
        """Each user's winning ad. All five, with their terms and flags, are saved as JSON Lines."""
        with atomic_path(self.study.results_dir / "reranking_examples.jsonl") as path:
            path.write_text(
                "".join(f"{result.model_dump_json()}\n" for result in self.runs[-1]), encoding="utf-8"
            )
        return pd.DataFrame(
            {
                "interest / site": f"{user['interest']} / {context['site_category']}",
                "ad": self.recommender.pool.by_id[result.ads[0].ad_id].text,
                "message": result.ads[0].message,
                "reason": result.ads[0].reason,
                "reworded": ", ".join(result.ads[0].reworded),
            }
            for (user, context), result in zip(self.visits, self.runs[-1], strict=True)
        )

    def guard(self) -> pd.DataFrame:
        return pd.DataFrame(map(guard_counts, self.runs))

    def latency(self) -> pd.DataFrame:
        return pd.DataFrame(self._costs[1:])

    def readability(self) -> pd.DataFrame:
        paper = published()["paper_a"]["readability"]
        rows = [
            {
                "writer": "published: Gemini 2.5",
                "reasons": "",
                "ease": paper["reading_ease"],
                "grade": paper["grade"],
            }
        ]
        for results in self.runs:
            count, scores = _flesch(results)
            rows.append({"writer": _name(results[0]), "reasons": count})
            for name, interval in scores.items():
                rows[-1] |= interval.columns(name)
        return pd.DataFrame(rows)

    def findings(self) -> list[Finding]:
        count, scores = _flesch(self.runs[-1])
        if not scores:
            return []
        writer, ease = _name(self.runs[-1][0]), published()["paper_a"]["readability"]["reading_ease"]
        sample = f"{count} reasons for simulated users; {writer}"
        options: dict[str, Any] = {"table": "reranking_readability", "margin": EASE_MARGIN, "spec": ".1f"}
        check = level_check("Flesch ease", scores["ease"], ease, sample=sample, **options)
        found = f"Our writer's reasons ({writer}) have a Flesch ease of {scores['ease']:.1f}, against {ease}."
        return [Finding("A", "The explanations are easy to read", found, [check])]

    def latency_finding(self) -> Finding:
        return latency_finding(self._costs[-1])

    def variety(self) -> pd.DataFrame:
        params, recommender = self.study.params, self.recommender
        visits = _visits(params.audience_users, params.seed + 1)
        people = [terms_of(recommender.visit(*visit)) for visit in visits]
        methods = {ENSEMBLE: alone("ensemble"), **pipelines(recommender.weights)}
        return variety({name: measure(method, people, recommender) for name, method in methods.items()})
