"""The site's writes to its database. Each is one transaction, on disk before the reply is sent."""

import json
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ctr_helpers.errors import InputError
from ctr_helpers.survey import database
from ctr_helpers.survey.design import Change, Design, Site

CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # none that look alike
UNDER_WAY = ("profile", "site", "questions")
# What may be corrected while a trial runs. None of it decides who sees what, or how answers are scored.
CORRECTABLE_IN_SITE = ("title", "contact", "target", "panel", "writer_provider")
CORRECTABLE = ("smallest_effect", "group_column", "explanation_column", "id_column", "completion", "sheet")
Answers = Iterable[tuple[str, str]]


class Card(NamedTuple):
    """An ad as one participant sees it."""

    ad_id: str
    brand: str
    message: str
    personal_line: str | None = None
    reason: str | None = None
    writer: str | None = None
    fallback: bool = False


def next_group(counts: Mapping[str, int], block_size: int) -> str:
    """Permuted blocks: draw among the places left in this block. No list exists that could be foreseen."""
    quota = (sum(counts.values()) // block_size + 1) * block_size // len(counts)
    return secrets.choice([group for group, count in counts.items() for _ in range(quota - count)])


def _code(length: int) -> str:
    return "".join(secrets.choice(CODE_LETTERS) for _ in range(length))


def _is_correction(change: Change) -> bool:
    section, last = change.path[0], change.path[-1]
    if section == "site":
        return change.path[1] in CORRECTABLE_IN_SITE
    is_text = isinstance(change.after, str) and "aliases" not in change.path
    return section in CORRECTABLE or (is_text and last in ("title", "column"))


class Store:
    def __init__(self, path: Path, design: Design, site: Site, model: str, ads: str, pilot: bool) -> None:
        self.path, self.design, self.site, self.pilot = path, design, site, pilot
        self._lock = threading.Lock()  # a queue; SQLite's own lock makes waiting threads poll
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            with self._transaction() as db:
                if db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    self._resume(db, model, ads)
                else:
                    self._create(db, model, ads)
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{path} cannot be used as the study's database: {error}") from error

    def _create(self, db: sqlite3.Connection, model: str, ads: str) -> None:
        database.run_script(db, "schema.sql")
        database.run_script(db, "schema_2.sql")
        db.execute(f"PRAGMA application_id = {database.APPLICATION_ID}")
        trial = self.design.model_dump_json(), model, ads, self.pilot
        db.execute("INSERT INTO trial (design, model, ads, pilot) VALUES (?, ?, ?, ?)", trial)

    def _resume(self, db: sqlite3.Connection, model: str, ads: str) -> None:
        """Record what was corrected. A refusal also undoes the upgrade."""
        upgraded = database.upgrade(db, self.path)
        trial = db.execute("SELECT * FROM trial").fetchone()
        changes = self.design.changes_from(database.stored_design(db))
        refused = [f"`{change.key}` in its design" for change in changes if not _is_correction(change)]
        now = {"model": model, "ads": ads, "pilot": self.pilot}
        refused += [name for name, value in now.items() if trial[name] != value]
        if refused:
            raise InputError(
                f"{self.path} holds a trial that started with another {', '.join(refused)}. That could "
                "change its results: go back to what it started with, or start a new trial with another "
                "--db. With this --db and no --design, it goes on with its own."
            )
        if upgraded:
            changes.insert(0, Change((database.UPGRADE,), 1, database.SCHEMA_VERSION))
        db.executemany(
            "INSERT INTO changes (enrolled, key, old, new) SELECT count(*), ?, ?, ? FROM participants",
            [(change.key, json.dumps(change.before), json.dumps(change.after)) for change in changes],
        )
        if changes:
            db.execute("UPDATE trial SET design = ?", (self.design.model_dump_json(),))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, database.transaction(self.path) as db:
            yield db

    @staticmethod
    def _advance(db: sqlite3.Connection, person: int, before: str, after: str, answers: Answers = ()) -> bool:
        """Move one step on, once. A repeated or late post finds another step, and changes nothing."""
        update = "UPDATE participants SET step = ? WHERE id = ? AND step = ?"
        if not db.execute(update, (after, person, before)).rowcount:
            return False
        db.executemany("INSERT INTO answers VALUES (?, ?, ?)", [(person, *answer) for answer in answers])
        return True

    def find(self, value: str, by: str = "session") -> sqlite3.Row | None:
        """The participant with this `session`, `panel_id` or withdrawal `code`."""
        query = f"SELECT * FROM participants LEFT JOIN payments ON participant = id WHERE {by} = ?"
        with self._transaction() as db:
            return db.execute(query, (value,)).fetchone()

    def _is_open(self, db: sqlite3.Connection) -> bool:
        if db.execute("SELECT ids_erased FROM trial").fetchone()[0]:
            return False
        if not self.site.target:
            return True
        return db.execute("SELECT total(finished) FROM participants").fetchone()[0] < self.site.target

    def is_open(self) -> bool:
        with self._transaction() as db:
            return self._is_open(db)

    def enrol(self, session: str, answers: Answers, eligible: bool, panel_id: str | None = None) -> None:
        """Once for a browser, and once for an id. Of someone who is not eligible, no answer is kept."""
        with self._transaction() as db:
            known = db.execute("SELECT 1 FROM payments WHERE panel_id = ?", (panel_id,)).fetchone()
            if known or not self._is_open(db):
                return
            added = db.execute(
                "INSERT INTO participants (session, code, step, started_at) VALUES (?, ?, 'ineligible', ?) "
                "ON CONFLICT (session) DO NOTHING",
                (session, _code(12), time.time()) if eligible else (session, None, None),
            )
            if added.rowcount and added.lastrowid:
                db.execute("INSERT INTO payments VALUES (?, ?, NULL)", (added.lastrowid, panel_id))
                if eligible:
                    self._advance(db, added.lastrowid, "ineligible", "profile", answers)

    def decline(self) -> None:
        with self._transaction() as db:
            db.execute("UPDATE trial SET declined = declined + 1")

    def move(self, person: int, session: str) -> None:
        """Let someone who is under way go on in another browser. The first one loses their place."""
        with self._transaction() as db:
            update = f"UPDATE OR IGNORE participants SET session = ? WHERE id = ? AND step IN {UNDER_WAY}"
            db.execute(update, (session, person))

    def randomise(self, person: int, profile: Answers) -> None:
        with self._transaction() as db:
            if self._advance(db, person, "profile", "site", profile):
                # Full blocks are level, so only the open one needs counting.
                allocation = db.execute(
                    "SELECT coalesce(max(allocation) + 1, 0) FROM participants"
                ).fetchone()[0]
                start = allocation - allocation % self.site.block_size
                rows = db.execute('SELECT "group" FROM participants WHERE allocation >= ?', (start,))
                block = [row["group"] for row in rows]
                group = next_group(
                    {name: block.count(name) for name in self.design.groups}, self.site.block_size
                )
                db.execute(
                    'UPDATE participants SET "group" = ?, allocation = ?, category = ? WHERE id = ?',
                    (group, allocation, secrets.choice(self.site.categories), person),
                )

    def answers(self, person: int) -> dict[str, str]:
        with self._transaction() as db:
            return dict(db.execute("SELECT question, answer FROM answers WHERE participant = ?", (person,)))

    def impressions(self, person: int) -> list[sqlite3.Row]:
        with self._transaction() as db:
            return db.execute(
                "SELECT * FROM impressions WHERE participant = ? ORDER BY rank", (person,)
            ).fetchall()

    def show(self, person: int, cards: list[Card]) -> None:
        """The first ads recorded for a person stay theirs."""
        with self._transaction() as db:
            first = "UPDATE participants SET shown_at = ? WHERE id = ? AND step = 'site' AND shown_at IS NULL"
            if db.execute(first, (time.time(), person)).rowcount:
                db.executemany(
                    f"INSERT INTO impressions (participant, rank, {', '.join(Card._fields)}) "
                    "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    [(person, rank, *card) for rank, card in enumerate(cards, 1)],
                )

    def screen_out(self, person: int) -> None:
        """For someone who may be shown no ad at all. Their group plays no part in that."""
        with self._transaction() as db:
            if self._advance(db, person, "site", "ineligible"):
                db.execute("DELETE FROM answers WHERE participant = ?", (person,))
                forget = "UPDATE participants SET category = NULL, started_at = NULL WHERE id = ?"
                db.execute(forget, (person,))

    def observe(self, person: int, clicked: int | None, dwell: Mapping[int, float]) -> None:
        """Record a click, or with none, that the person moved on. Dwell times are running totals."""
        with self._transaction() as db:
            query = "SELECT shown_at FROM participants WHERE id = ? AND shown_at IS NOT NULL"
            if not (viewing := db.execute(query, (person,)).fetchone()):
                return
            elapsed = round(max(time.time() - viewing["shown_at"], 0), 1)
            db.executemany(
                "UPDATE impressions SET dwell_seconds = max(coalesce(dwell_seconds, 0), ?) "
                "WHERE participant = ? AND rank = ?",
                [(min(seconds, elapsed), person, rank) for rank, seconds in dwell.items()],
            )
            if clicked:
                db.execute(
                    "UPDATE impressions SET clicked = 1 WHERE participant = ? AND rank = ?", (person, clicked)
                )
            elif self._advance(db, person, "site", "questions"):
                db.execute(
                    "UPDATE participants SET shown_at = NULL, page_seconds = ? WHERE id = ?",
                    (elapsed, person),
                )

    def finish(self, person: int, answers: Answers) -> None:
        """Only now does a proof of completion exist."""
        with self._transaction() as db:
            if self._advance(db, person, "questions", "done", answers):
                db.execute(
                    "UPDATE participants SET finished = 1, seconds = round(? - started_at), "
                    "started_at = NULL WHERE id = ?",
                    (time.time(), person),
                )
                db.execute("INSERT OR IGNORE INTO payments (participant) VALUES (?)", (person,))
                db.execute("UPDATE payments SET completion = ? WHERE participant = ?", (_code(10), person))

    def withdraw(self, person: int) -> None:
        """Delete what they gave us. Their place in the blocks stays, and so does what they are owed."""
        with self._transaction() as db:
            db.execute("DELETE FROM answers WHERE participant = ?", (person,))
            db.execute("DELETE FROM impressions WHERE participant = ?", (person,))
            db.execute(
                "UPDATE participants SET step = 'withdrawn', category = NULL, shown_at = NULL, "
                "page_seconds = NULL, started_at = NULL, seconds = NULL WHERE id = ?",
                (person,),
            )
