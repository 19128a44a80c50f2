"""The study website's SQLite database: its schema, and reading it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ctr_helpers.errors import InputError
from ctr_helpers.survey.design import Design, load_design

SCHEMA_VERSION = 2
APPLICATION_ID = 0x43545253  # "CTRS"
UPGRADE = "ctr-study's database schema"  # the key under which an upgrade stands among a trial's changes


@dataclass(frozen=True, repr=False)
class Trial:
    design: Design
    table: pd.DataFrame  # a row for each participant, a column for each question
    impressions: pd.DataFrame  # a row for each ad shown
    ticks: pd.DataFrame  # a row for each tick in the multi-select
    changes: pd.DataFrame  # what was corrected while it ran

    def __repr__(self) -> str:
        return f"Trial of {len(self.table)} participants: {self.table['status'].value_counts().to_dict()}"


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def run_script(db: sqlite3.Connection, name: str) -> None:
    # executescript would commit first, and a crash could then leave half a schema.
    for statement in Path(__file__).with_name(name).read_text(encoding="utf-8").split(";\n"):
        db.execute(statement)


def upgrade(db: sqlite3.Connection, path: Path) -> bool:
    """Bring the schema up to date, and say whether that took a step."""
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path} is a database, but not one made by `ctr-study serve`.")
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version not in (1, SCHEMA_VERSION):
        raise InputError(
            f"{path} has schema version {version}; this release reads {SCHEMA_VERSION}. Upgrade ctr-study."
        )
    if version == 1:
        run_script(db, "schema_2.sql")
    return version == 1


def _connect(path: Path) -> sqlite3.Connection:
    # Not read-only: after a crash, SQLite must first roll back the write that was under way.
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True, timeout=30, isolation_level=None)


@contextmanager
def transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """All or nothing, and on disk when it ends."""
    # With the default journal the database is one file, and deleted rows linger in no log.
    with closing(_connect(path)) as db, db:
        db.row_factory = sqlite3.Row
        db.executescript("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; BEGIN IMMEDIATE")
        yield db


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """A copy in memory, in today's schema, so that reading neither changes a trial nor holds it up."""
    if not is_database(path):
        problem = "is not a database of `ctr-study serve`" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}.")
    try:
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
            with closing(_connect(path)) as db:
                db.backup(copy)
            upgrade(copy, path)
            yield copy
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        raise InputError(f"The database {path} cannot be read: {error}") from error


def stored_design(db: sqlite3.Connection) -> Design:
    return load_design(json.loads(db.execute("SELECT design FROM trial").fetchone()[0]))


def read_trial(path: str | Path) -> Trial:
    """Everything that the site recorded, without the cookies, ids and codes that could identify a row."""
    with snapshot(Path(path)) as db:
        return trial_in(db)


def trial_in(db: sqlite3.Connection) -> Trial:
    design = stored_design(db)
    source = "pilot" if db.execute("SELECT pilot FROM trial").fetchone()[0] else "trial"
    people = pd.read_sql('SELECT id AS participant, "group", step FROM participants ORDER BY id', db)
    answers = pd.read_sql(
        "SELECT participant, question, group_concat(answer, '; ') AS answer FROM answers "
        "GROUP BY participant, question",
        db,
    )
    ticks = pd.read_sql("SELECT participant, answer FROM answers WHERE question = 'factors'", db)
    impressions = pd.read_sql(
        'SELECT i.*, p."group", p.category AS site_category, p.page_seconds '
        "FROM impressions i JOIN participants p ON p.id = i.participant ORDER BY participant, rank",
        db,
        dtype={"dwell_seconds": float, "page_seconds": float},
    )
    changes = pd.read_sql("SELECT * FROM changes", db)

    wide = answers.pivot(index="participant", columns="question", values="answer")
    wide = wide.reindex(columns=list(dict.fromkeys([*design.questions, "factors"])))
    explanations = impressions[impressions["rank"] == 1].set_index("participant")["reason"]
    step = people.pop("step")  # a question may have that name
    table = people.join(wide, on="participant").assign(
        status=step.where(step.isin(["done", "ineligible", "withdrawn"]), "unfinished"),
        source=source,
        explanation=people["participant"].map(explanations),
    )
    return Trial(design, table, impressions.assign(source=source), ticks, changes)
