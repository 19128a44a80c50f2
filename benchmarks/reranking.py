"""Stage 3's latency, and whether the local model should choose among the five.

python benchmarks/reranking.py latency
python benchmarks/reranking.py choice DATA    # DATA holds ads16/; downloads SmolLM2-1.7B
"""

import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import typer

from ctr_helpers import fit_log
from ctr_helpers.data import demo_ads, demo_users, simulate_rows
from ctr_helpers.evaluation import mean_interval
from ctr_helpers.rerank import Recommender, demo
from ctr_helpers.rerank.ranking import SHOWN, best_first, rank
from ctr_helpers.rerank.writers.language_model import LanguageModel
from ctr_helpers.rerank.writers.local import LOCAL_MODEL
from ctr_helpers.study import Study
from ctr_helpers.study.reranking.ads16 import held_out_terms
from ctr_helpers.study.reranking.ads16_data import Ratings

app = typer.Typer(add_completion=False)
BUDGET_MS = 100  # for 1,000 ads
LETTERS = "ABCDE"


def distinct_ads(count: int) -> pd.DataFrame:
    """Each has its own id and text, so nothing is saved on repeats."""
    ads = demo_ads().sample(count, replace=True, random_state=0).reset_index(drop=True)
    return ads.assign(
        ad_id=[f"ad{i}" for i in ads.index], text=ads["text"] + [f" Range {i}." for i in ads.index]
    )


@app.command()
def latency(sizes: str = "1000,10000", embedder: str = "minilm", users: int = 30) -> None:
    """One new user against a pool, with templates, in a warm process."""
    rows = []
    for size in map(int, sizes.split(",")):
        ads, log = distinct_ads(size), simulate_rows(max(10_000, 4 * size))
        log[["ad_id", "category"]] = ads[["ad_id", "category"]].iloc[log.index % size].to_numpy()
        options = {"features": demo.FEATURES.split(), "types": {"ad_id": "categorical"}, "holdout": False}
        models = {
            "text alone": None,
            "demo's ensemble": fit_log(log, model="ensemble", settings=demo.SETTINGS, **options),
            "paper-sized ensemble": fit_log(log, model="ensemble", settings={"max_epochs": 1}, **options),
            "auto": fit_log(log, **options),
        }
        for name, model in models.items():
            recommender = Recommender(model, ads, embedder=embedder, feedback=log[["ad_id", "click"]])
            for context in [{"slot": "top"}, {}][: 2 if model else 1]:
                clocks = []
                for user in demo_users(users + 1).to_dict("records"):
                    averaged = recommender.recommend(user, context).averaged_over
                    clocks.append((time.perf_counter(), time.process_time()))
                wall, cpu = 1000 * np.median(np.diff(clocks, axis=0), axis=0)
                rows.append((size, name, ",".join(averaged), wall, cpu, wall / (BUDGET_MS * size / 1000)))
    columns = ["ads", "model", "averaged over", "median ms", "CPU ms", "of budget"]
    print(pd.DataFrame(rows, columns=columns).round(2).to_string(index=False))


@app.command()
def choice(data: Path, out: Path = Path(), model: str = LOCAL_MODEL) -> None:
    """On ADS-16, the hit rate of the pipeline's first ad against that of the model's likeliest letter."""
    study = Study("06_llm_reranking", profile="paper", out=str(out), workers=1)
    ratings, language = Ratings.read(data / "ads16"), LanguageModel(model)
    recommender, (tokenizer, network) = Recommender(None, ratings.ads), language.loaded
    letters = [tokenizer.encode(f" {letter}", add_special_tokens=False)[0] for letter in LETTERS]
    people = zip(
        ratings.users.to_dict("records"),
        held_out_terms(study, ratings, recommender),
        ratings.liked(),
        strict=True,
    )
    rows = []
    for user, terms, liked in people:
        rated = np.flatnonzero(~np.isnan(liked))
        if len(set(liked[rated])) < 2:
            continue
        terms = {name: terms[name] for name in ("click", "relevance", "sentiment", "feedback")}
        five = rated[best_first(terms["click"][rated])[:SHOWN]]
        terms["exposure"] = np.zeros(len(liked))  # people stay independent
        five = rank(terms, recommender.weights, recommender.meanings.likeness, five).order
        matches = recommender.visit(user).matches  # the entries that fit any ad: a short prompt is quicker
        entries = dict.fromkeys(entry.topic for entry in matches if entry and not entry.private)
        ads = [recommender.pool.ads[index] for index in five]
        lines = [
            f"{n}. {ad.category}: {json.dumps(ad.text[:60])}" for n, ad in zip(LETTERS, ads, strict=True)
        ]
        question = "\n".join([f"About me: {', '.join(entries)}", *lines, "Which ad would I like best?"])
        ids = language.tokens(
            [{"role": "system", "content": "Be brief."}, {"role": "user", "content": question}]
        )
        ids += tokenizer.encode("You would like ad", add_special_tokens=False)
        with torch.inference_mode():
            logits = network(torch.tensor([ids], device=network.device), logits_to_keep=1).logits
        picked = int(logits[0, -1, letters].argmax())
        rows.append((liked[five[0]], liked[five[picked]], picked == 0))
    ours, theirs, kept = np.array(rows).T
    print(f"{len(rows)} people; the model kept the first ad for {kept.mean():.0%}.")
    for name, values in {"pipeline": ours, "model": theirs, "model less pipeline": theirs - ours}.items():
        print("{}: hit rate {:.3f} [{:.3f}, {:.3f}]".format(name, *mean_interval(values)))


if __name__ == "__main__":
    app()
