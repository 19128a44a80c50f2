"""Open the study website's SQLite database, and read it as a survey export."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ctr_helpers.errors import InputError
from ctr_helpers.survey.design import Design, load_design

SCHEMA = Path(__file__).with_name("schema.sql")
SCHEMA_VERSION = 1
APPLICATION_ID = 0x43545253  # "CTRS"


@dataclass(frozen=True)
class Trial:
    design: Design
    table: pd.DataFrame  # a row for each participant, a column for each question
    impressions: pd.DataFrame  # five rows for each participant who was shown ads


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def check_version(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path} is a database, but not one made by `ctr-study serve`.")
    if (version := connection.execute("PRAGMA user_version").fetchone()[0]) != SCHEMA_VERSION:
        raise InputError(
            f"{path} has schema version {version}; this release reads {SCHEMA_VERSION}. Upgrade ctr-study."
        )


def read_trial(path: str | Path) -> Trial:
    """Everything that the site recorded, without the cookies and codes that could identify a row."""
    try:
        # Not read-only: after a crash, SQLite must first roll back the write that was under way.
        with closing(sqlite3.connect(f"{Path(path).resolve().as_uri()}?mode=rw", uri=True, timeout=30)) as db:
            db.execute("BEGIN")  # one snapshot, even while the trial runs
            check_version(db, Path(path))
            design, pilot = db.execute("SELECT design, pilot FROM trial").fetchone()
            people = pd.read_sql('SELECT id AS participant, "group", step FROM participants ORDER BY id', db)
            answers = pd.read_sql(
                "SELECT participant, question, group_concat(answer, '; ') AS answer FROM answers "
                "GROUP BY participant, question",
                db,
            )
            impressions = pd.read_sql(
                'SELECT i.*, p."group", p.category AS site_category, p.page_seconds '
                "FROM impressions i JOIN participants p ON p.id = i.participant "
                "ORDER BY participant, rank",
                db,
                dtype={"dwell_seconds": float, "page_seconds": float},
            )
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        raise InputError(f"The database {path} cannot be read: {error}") from error
    design = load_design(json.loads(design))
    wide = answers.pivot(index="participant", columns="question", values="answer")
    wide = wide.reindex(columns=[*design.eligibility, *design.profile, *design.items, "factors"])
    explanations = impressions[impressions["rank"] == 1].set_index("participant")["reason"]
    source = "pilot" if pilot else "trial"
    ended = people["step"].isin(["done", "ineligible", "withdrawn"])
    table = people.join(wide, on="participant").assign(
        status=people["step"].where(ended, "unfinished"),
        source=source,
        explanation=people["participant"].map(explanations),
    )
    return Trial(design, table.drop(columns="step"), impressions.assign(source=source))
