"""The steps of notebook 06 that use the demo's simulated users."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ctr_helpers.data import demo_ads, demo_users, simulate_rows
from ctr_helpers.evaluation import Interval, mean_interval
from ctr_helpers.files import atomic_path
from ctr_helpers.report import published
from ctr_helpers.report.claims import Claim, level_claim
from ctr_helpers.rerank import Recommendation, Recommender, TemplateWriter, Weights, demo_model, make_writer
from ctr_helpers.rerank.readability import readability
from ctr_helpers.study.reranking.cards import Cards, Deck
from ctr_helpers.study.reranking.methods import ENSEMBLE, alone, measure, pipelines, variety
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
    return f"{result.writer}: {result.writer_model}" if result.writer_model else str(result.writer)


def guard_counts(results: Sequence[Recommendation]) -> dict[str, object]:
    replaced = [ad.replaced() for result in results for ad in result.ads if ad.message is not None]
    causes = Counter(cause for parts in replaced for cause in parts.values())
    return {
        "writer": _name(results[0]),
        "texts": 2 * len(replaced),
        "failed at first": sum(result.retried for result in results),
        "messages replaced": sum("message" in parts for parts in replaced),
        "reasons replaced": sum("reason" in parts for parts in replaced),
        "causes": ", ".join(f"{cause} {count}" for cause, count in causes.most_common()),
    }


def _flesch(results: Sequence[Recommendation]) -> tuple[int, dict[str, Interval]]:
    """Means over users, of the reasons that the writer itself wrote."""
    own = [
        (r.user_id, ad.reason) for r in results for ad in r.ads if ad.reason and "reason" not in ad.replaced()
    ]
    users = [user for user, _ in own]
    if len(set(users)) < 2:
        return len(own), {}
    by_user = readability(reason for _, reason in own).groupby(users).mean()
    return len(own), {name: mean_interval(values) for name, values in by_user.items()}


class Demo:
    """All three stages, run for the example users with templates and with the chosen writer."""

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
        self.recommender.recommend_batch(self.visits)  # so that the timings are of a warm process
        writers = [TemplateWriter(), make_writer(params.writer, params.writer_model, study.cache_dir)]
        self.runs: list[list[Recommendation]] = []
        self._costs = []
        for writer in writers[: 1 if params.writer == "template" else 2]:
            self.recommender.exposure.seen[:] = 0
            started = time.perf_counter()
            self.runs.append(self.recommender.recommend_batch(self.visits, writer=writer))
            seconds = (time.perf_counter() - started) / len(self.visits)
            usage = {key.replace("_", " "): writer.usage[key] for key in ("calls", "cached", "output_tokens")}
            self._costs.append({"writer": _name(self.runs[-1][0]), "seconds a user": seconds, **usage})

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
                "writer": result.writer,
                "replaced": ", ".join(result.ads[0].replaced()),
            }
            for (user, context), result in zip(self.visits, self.runs[-1], strict=True)
        )

    def guard(self) -> pd.DataFrame:
        return pd.DataFrame(map(guard_counts, self.runs))

    def latency(self) -> pd.DataFrame:
        return pd.DataFrame(self._costs)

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

    def claims(self) -> list[Claim]:
        count, scores = _flesch(self.runs[-1])
        if not scores:
            return []
        ease, size = (
            published()["paper_a"]["readability"]["reading_ease"],
            f"{count} reasons; {_name(self.runs[-1][0])}",
        )
        return [
            level_claim(
                "A", "Explanations are easy to read (Flesch ease)", ease, scores["ease"], size, EASE_MARGIN
            )
        ]

    def variety(self) -> pd.DataFrame:
        params, recommender = self.study.params, self.recommender
        people = [
            recommender.visit(*visit).terms for visit in _visits(params.audience_users, params.seed + 1)
        ]
        methods = {ENSEMBLE: alone("click"), **pipelines(recommender.weights)}
        return variety({name: measure(method, people, recommender) for name, method in methods.items()})
