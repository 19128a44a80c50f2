"""How the survey analysis and the website scale, as ratios from one run: python benchmarks/survey.py"""

import re
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from fastapi import FastAPI
from fastapi.testclient import TestClient

from ctr_helpers.site.server import open_site
from ctr_helpers.survey import analyse_survey, load_design, simulate_responses
from ctr_helpers.survey.report import save_analysis


def seconds(job: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def take_part(app: FastAPI, people: int) -> None:
    """Each person gives the first answer to every question."""
    with TestClient(app) as client:
        for _ in range(people):
            client.cookies.clear()
            page = client.get("/")
            while page.url.path != "/done":
                fields = re.findall(r'<input type="\w+" name="(\w+)" value="([^"]*)"', page.text)
                page = client.post(page.url.path, data=dict(reversed(fields))).raise_for_status()


def main(folder: Path) -> None:
    timings = {}
    for responses in (200, 2_000, 20_000):
        simulate_responses(responses // 2).to_csv(folder / "export.csv", index=False)
        timings[f"analyse {responses:,} responses"] = seconds(partial(analyse_survey, folder / "export.csv"))
    analysis = analyse_survey(folder / "export.csv")
    timings["write their tables and figures"] = seconds(partial(save_analysis, analysis, folder / "out"))
    report(timings)

    timings = {}
    for ads in ("random", "ensemble", "pipeline"):
        design = load_design().model_dump() | {"groups": {"only": {"ads": ads}}}
        app = open_site(design, db=folder / f"{ads}.sqlite")
        timings[f"serve 20 participants, {ads} ads"] = seconds(partial(take_part, app, 20))
    report(timings)


def report(timings: dict[str, float]) -> None:
    first = next(iter(timings.values()))
    for job, taken in timings.items():
        print(f"{job:40} {taken / first:5.1f} x  ({taken:.2f} s)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
