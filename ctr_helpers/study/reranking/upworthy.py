"""Ways to pick the best wording, scored on randomised headline tests with real clicks."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from ctr_helpers.data import public_sample
from ctr_helpers.evaluation import Interval, ratio_of_sums
from ctr_helpers.report.ledger import Check, Finding, gain_check
from ctr_helpers.rerank.readability import readability
from ctr_helpers.rerank.text_terms import sentiment
from ctr_helpers.rerank.writers.language_model import LanguageModel
from ctr_helpers.rerank.writers.local import chat
from ctr_helpers.study.reranking.headline_model import score_headlines
from ctr_helpers.study.run import Study

FAULTY = ("2013-06-25", "2014-01-11")  # the archive's authors doubt the randomisation between these days
LATER_SHARE = 0.2
CLEAR = 1.96  # standard errors between two click rates
GAIN, PAIRS, BEST = "clicks gained %", "clear pairs won %", "best picked %"
POSITIVE, POSITIVE_EARLIER, TEXT_MODEL = "most positive", "most positive, earlier tests", "text model"
TABLE = "upworthy_wording"


def read_headlines(path: Path) -> pd.DataFrame:
    """One row a headline, in time order. They compete only within a `contest`: one test and one image."""
    rows = pd.read_parquet(path).rename(columns={"clickability_test_id": "test"}).dropna(subset="headline")
    rows["time"] = pd.to_datetime([int(test[:8], 16) for test in rows["test"]], unit="s")
    rows["contest"] = rows["test"] + " " + rows["eyecatcher_id"].fillna("")
    rows["headline"] = rows["headline"].str.split().str.join(" ")
    rows = rows[~rows["time"].between(*FAULTY) & (rows["impressions"] > 0)]
    rows = rows.groupby(["time", "test", "contest", "headline"], as_index=False)[
        ["impressions", "clicks"]
    ].sum()
    return rows[rows.duplicated("contest", keep=False)].reset_index(drop=True)


def split_by_time(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Earlier and later tests. Headlines recur, so the earlier lose each one that a later test has."""
    tests = rows["test"].unique()
    is_later = rows["test"].isin(tests[round((1 - LATER_SHARE) * len(tests)) :])
    headlines = rows["headline"].str.casefold()
    earlier = rows[~is_later & ~headlines.isin(headlines[is_later])]
    return earlier[earlier.duplicated("contest", keep=False)], rows[is_later]


def _contest(clicks: np.ndarray, impressions: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """Headlines with the same score share the pick."""
    rates, picked = clicks / impressions, scores == scores.max()
    pairs = won = 0.0
    for a, b in combinations(range(len(rates)), 2):
        pooled = (clicks[a] + clicks[b]) / (impressions[a] + impressions[b])
        error = np.sqrt(pooled * (1 - pooled) * (1 / impressions[a] + 1 / impressions[b]))
        if abs(rates[a] - rates[b]) > CLEAR * error:
            pairs += 1
            won += (1 + np.sign(rates[a] - rates[b]) * np.sign(scores[a] - scores[b])) / 2
    is_best = (rates == rates.max())[picked].mean()
    return {"picked": rates[picked].mean(), "mean": rates.mean(), "best": is_best, "pairs": pairs, "won": won}


def measure_picks(rows: pd.DataFrame, scores: np.ndarray | pd.Series) -> dict[str, float]:
    """What picking each contest's top score earns over a pick at random. Intervals are over tests."""
    results, tests = [], []
    clicks, impressions, values = (
        rows["clicks"].to_numpy(),
        rows["impressions"].to_numpy(),
        np.asarray(scores),
    )
    for at in rows.groupby("contest", sort=False).indices.values():
        results.append(_contest(clicks[at], impressions[at], values[at]))
        tests.append(rows["test"].iloc[at[0]])
    total = {name: column.to_numpy() for name, column in pd.DataFrame(results).items()}
    shares = {
        GAIN: (total["picked"] - total["mean"], total["mean"]),
        PAIRS: (total["won"], total["pairs"]),
        BEST: (total["best"], np.ones(len(tests))),
    }
    row: dict[str, float] = {"tests": len(set(tests))}
    for name, (above, below) in shares.items():
        row |= ratio_of_sums(100 * above, below, np.array(tests)).columns(name)
    return row


def judge_headlines(judge: LanguageModel, rows: pd.DataFrame, tests: int, seed: int) -> pd.Series:
    """For a random sample of the tests. Each headline is judged alone, so no order can sway the model."""
    sample = np.random.default_rng(seed).permutation(rows["test"].unique())[:tests]
    asked = rows.loc[rows["test"].isin(sample), "headline"]
    chats = [chat("Answer Yes or No.", f"Would you click on this headline?\n{text}") for text in asked]
    return pd.Series(judge.agreement(chats), asked.index)


class HeadlineTests:
    """`later` holds the later tests' headlines, with a column of scores for each way to pick."""

    def __init__(self, study: Study, rows: pd.DataFrame) -> None:
        params = study.params
        self.earlier, later = split_by_time(rows)
        self.embedder = "tfidf" if params.embedder == "tfidf" else "minilm"
        task = {"earlier": self.earlier, "later": later[["headline"]], "embedder": self.embedder}
        (fit,) = study.map(score_headlines, [task], "the text model of headlines")
        self.model_folder = fit.get("model")
        scores = {
            "at random": 0.0,
            POSITIVE: sentiment(later["headline"]),
            "easiest to read": readability(later["headline"])["ease"].to_numpy(),
            TEXT_MODEL: fit["p"],
        }
        self.later, self._ways, self.judge = later.assign(**scores), list(scores), params.headline_judge
        if self.judge:
            judge = LanguageModel(self.judge, study.cache_dir)
            self.later["language model"] = judge_headlines(judge, later, params.judged_tests, params.seed)

    def __repr__(self) -> str:
        sizes = [
            f"{len(rows):,} headlines in {rows['test'].nunique():,}" for rows in (self.earlier, self.later)
        ]
        return f"Upworthy: {sizes[0]} earlier tests, and {sizes[1]} later ones"

    def table(self) -> pd.DataFrame:
        """The last row is what the default weight of sentiment was set by."""
        cases = {way: (self.later, self.later[way]) for way in self._ways}
        if self.judge:
            judged = self.later.dropna(subset="language model")
            cases[self.judge.split("/")[-1]] = judged, judged["language model"]
            if len(judged) < len(self.later):
                cases[f"{TEXT_MODEL}, same tests"] = judged, judged[TEXT_MODEL]
        cases[POSITIVE_EARLIER] = self.earlier, sentiment(self.earlier["headline"])
        return pd.DataFrame({"pick": name, **measure_picks(*case)} for name, case in cases.items())


def findings(table: pd.DataFrame, embedder: str) -> list[Finding]:
    rows = table.set_index("pick")

    def gain(pick: str) -> Interval:
        return Interval(*rows.loc[pick, [GAIN, f"{GAIN} low", f"{GAIN} high"]])

    def check(pick: str, beside: bool = False) -> Check:
        sample = f"{rows.loc[pick, 'tests']:,} Upworthy tests: news headlines, not ads"
        return gain_check(
            f"Clicks gained: {pick}", gain(pick), table=TABLE, sample=sample, unit="%", beside=beside
        )

    def found(pick: str, subject: str) -> str:
        return (
            f"In randomised tests of people's news headlines, {subject} changed clicks by "
            f"{gain(pick):+.1f} % against a random pick, and won {rows.loc[pick, PAIRS]:.0f}% of clear pairs."
        )

    tone = found(POSITIVE, "the most positive one by VADER")
    tone += f" On the earlier tests, clicks changed by {gain(POSITIVE_EARLIER):+.1f} %."
    model = found(TEXT_MODEL, f"its pick ({'TF-IDF' if embedder == 'tfidf' else 'with MiniLM'})")
    tone_checks = [check(POSITIVE), check(POSITIVE_EARLIER, beside=True)]
    return [
        Finding("A", "Preferring a positive tone earns more clicks", tone, tone_checks),
        Finding("ours", "A click model that reads text picks better wordings", model, [check(TEXT_MODEL)]),
    ]


def load_headlines(study: Study) -> pd.DataFrame | None:
    """From the data folder if it has them, or else downloaded (3 MB)."""
    if not study.params.headline_tests:
        return None
    folder = study.data_dir if study.data_dir and (study.data_dir / "upworthy").is_dir() else None
    return read_headlines(public_sample("upworthy", folder, study.cache_dir) / "exploratory.parquet")
