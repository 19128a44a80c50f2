"""How a trial is going, and who is to be paid. Nothing here shows what anyone thought of the ads."""

import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ctr_helpers.errors import InputError
from ctr_helpers.survey.database import snapshot, transaction, trial_in, upgrade
from ctr_helpers.survey.responses import failed_checks

RECENT_SECONDS = 3600  # who started longer ago, and has not finished, has probably left
STEPS = {
    "ineligible": "screened out",
    "profile": "at the profile questions",
    "site": "at the ads",
    "questions": "at the questionnaire",
    "withdrawn": "withdrew",
    "done": "finished",
}


@dataclass(frozen=True, repr=False)
class Status:
    summary: list[str]
    steps: pd.DataFrame  # where each person is now, by group
    times: pd.DataFrame
    writers: pd.DataFrame
    changes: pd.DataFrame
    payments: pd.DataFrame  # the only table that holds ids; it holds no group, answer or participant number
    ids_erased: bool

    @property
    def to_pay(self) -> int:
        return int((self.payments["pay"] == "yes").sum())

    def __repr__(self) -> str:
        tables = {
            "Where people are": self.steps,
            "Times": self.times,
            "Who wrote the ads' text": self.writers,
            "Changes since the start": self.changes,
        }
        shown = [f"{title}\n{t.to_string(index=False)}" for title, t in tables.items() if not t.empty]
        return "\n\n".join(["\n".join(self.summary), *shown])


def trial_status(path: str | Path) -> Status:
    """Enrolment, drop-out, group sizes, times and writers. Safe to look at while the trial runs."""
    with snapshot(Path(path)) as db:
        trial = trial_in(db)
        facts = pd.read_sql("SELECT * FROM trial", db).iloc[0]
        numbers = dict.fromkeys(["started_at", "seconds", "page_seconds"], float)
        query = "SELECT * FROM participants LEFT JOIN payments ON participant = id ORDER BY id"
        people = pd.read_sql(query, db, dtype=numbers)
    design, site = trial.design, trial.design.site
    assert site
    people["failed"] = failed_checks(trial.table, design).where(people["step"] == "done")
    finished = int(people["finished"].sum())
    closed = facts["ids_erased"] or (site.target and finished >= site.target)
    summary = [
        f"{site.title}: a {'pilot' if facts['pilot'] else 'trial'}, started on {facts['started']}.",
        f"{len(people)} consented, {people['group'].count()} were randomised and {finished} finished. "
        f"Declined, and not counted here: {facts['declined']}.",
        f"Enrolment is {'closed' if closed else 'open'}. Target of finishers: {site.target or 'none'}.",
    ]
    if design.attention:
        inattentive = (people["failed"] >= design.attention.exclude_at).sum()
        summary.append(f"{design.attention.rule} So far that is {inattentive} of those who finished.")
    if facts["ids_erased"]:
        summary.append("Panel ids and completion codes have been erased.")
    payments = _payments(people)
    if not design.attention:
        payments = payments.drop(columns="failed_attention_checks")
    steps, writers = _steps(people, list(design.groups)), _writers(trial.impressions)
    return Status(summary, steps, _times(people), writers, trial.changes, payments, bool(facts["ids_erased"]))


def _steps(people: pd.DataFrame, groups: list[str]) -> pd.DataFrame:
    recent = people["started_at"] > time.time() - RECENT_SECONDS
    parts = {}
    for step, title in STEPS.items():
        here = people["step"] == step
        if title.startswith("at "):
            parts[f"stopped {title}"] = people[here & ~recent]
            if (here & recent).any():
                parts[f"{title}, started in the last hour"] = people[here & recent]
        else:
            parts[title] = people[here]
    return pd.DataFrame(
        {"step": title, "total": len(part)} | {f"in {name}": (part["group"] == name).sum() for name in groups}
        for title, part in (parts | {"all": people}).items()
    )


def _times(people: pd.DataFrame) -> pd.DataFrame:
    """Over all groups, because one group's time with its ads is an outcome."""
    spans = {"minutes to finish": people["seconds"] / 60, "seconds at the ads": people["page_seconds"]}
    shares = {"fastest": 0, "median": 0.5, "slowest": 1}
    return pd.DataFrame(
        {"time": name, "people": span.count()} | {k: round(span.quantile(q), 1) for k, q in shares.items()}
        for name, span in spans.items()
        if span.count()
    )


def _writers(impressions: pd.DataFrame) -> pd.DataFrame:
    written = impressions.dropna(subset="writer")
    written = written.assign(fallback=written["fallback"].map({0: "no", 1: "yes"}))
    counts = written.groupby(["writer", "fallback"])["participant"].agg(ads="size", people="nunique")
    return counts.reset_index()


def _payments(people: pd.DataFrame) -> pd.DataFrame:
    """Whoever finished has earned their pay, even if they then withdrew their answers."""
    outcome = people["step"].map({"ineligible": "screened out", "withdrawn": "withdrew"}).fillna("unfinished")
    table = pd.DataFrame(
        {
            "panel_id": people["panel_id"],
            "completion_code": people["completion"],
            "outcome": outcome.mask(people["finished"] == 1, "finished"),
            "pay": people["finished"].map({0: "no", 1: "yes"}),
            "failed_attention_checks": people["failed"].astype("Int64"),
        }
    )
    keys = ["panel_id", "completion_code"]
    # In the order of arrival, a row's place would give away whose answers are whose.
    return table.dropna(subset=keys, how="all").sort_values(keys, ignore_index=True)


def erase_ids(path: str | Path) -> int:
    """Overwrite every panel id and completion code, and return how many people had one.

    Enrolment closes, because a second visit could no longer be told from a first.
    """
    path = Path(path)
    try:
        with transaction(path) as db:
            upgrade(db, path)
            erased = db.execute("DELETE FROM payments WHERE coalesce(panel_id, completion) NOTNULL").rowcount
            db.execute("UPDATE trial SET ids_erased = 1")
            # A panel knows when each of its members started.
            db.execute("UPDATE participants SET started_at = NULL")
            db.execute("UPDATE participants SET shown_at = ? WHERE shown_at IS NOT NULL", (time.time(),))
        with closing(sqlite3.connect(path, timeout=30)) as db:
            db.execute("VACUUM")  # pages that were split can keep copies of what they held
    except sqlite3.Error as error:
        raise InputError(f"The ids in {path} cannot be erased: {error}") from error
    return erased
