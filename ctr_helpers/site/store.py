"""The site's writes to its database. Each is one transaction, on disk before the reply is sent."""

import secrets
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from ctr_helpers.errors import InputError
from ctr_helpers.survey.database import APPLICATION_ID, SCHEMA, SCHEMA_VERSION, check_version
from ctr_helpers.survey.design import Design, Site

CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # none that look alike
Answers = Iterable[tuple[str, str]]


class Card(NamedTuple):
    """An ad as one participant sees it."""

    ad_id: str
    brand: str
    message: str
    reason: str | None = None
    writer: str | None = None
    fallback: bool = False


def next_group(counts: Mapping[str, int], block_size: int) -> str:
    """Permuted blocks: draw among the places left in this block. No list exists that could be foreseen."""
    quota = (sum(counts.values()) // block_size + 1) * block_size // len(counts)
    return secrets.choice([group for group, count in counts.items() for _ in range(quota - count)])


class Store:
    def __init__(self, path: Path, design: Design, site: Site, model: str, ads: str, pilot: bool) -> None:
        self.path, self.design, self.site, self.pilot = path, design, site, pilot
        self._lock = threading.Lock()  # a queue; SQLite's own lock makes waiting threads poll
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            with self._transaction() as db:
                if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    self._create(db, model, ads)
                check_version(db, path)
                trial = db.execute("SELECT * FROM trial").fetchone()
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{path} cannot be used as the study's database: {error}") from error
        changed = [
            f"design ({key})" for key in design.differences(Design.model_validate_json(trial["design"]))
        ]
        now = {"model": model, "ads": ads, "pilot": pilot}
        changed += [name for name, value in now.items() if trial[name] != value]
        if changed:
            raise InputError(
                f"{path} holds a trial that started with another {', '.join(changed)}. A trial cannot change "
                "midway: go back to what it started with, or start a new one with another --db."
            )

    def _create(self, db: sqlite3.Connection, model: str, ads: str) -> None:
        # executescript would commit first, and a crash could then leave half a schema.
        for statement in SCHEMA.read_text().split(";\n"):
            db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
        trial = self.design.model_dump_json(), model, ads, self.pilot
        db.execute("INSERT INTO trial (design, model, ads, pilot) VALUES (?, ?, ?, ?)", trial)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        # With the default journal the database is one file, and withdrawn rows linger in no log.
        with self._lock, closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as db, db:
            db.row_factory = sqlite3.Row
            db.executescript("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; BEGIN IMMEDIATE")
            yield db

    @staticmethod
    def _advance(db: sqlite3.Connection, person: int, before: str, after: str, answers: Answers = ()) -> bool:
        """Move one step on, once. A repeated or late post finds another step, and changes nothing."""
        update = "UPDATE participants SET step = ? WHERE id = ? AND step = ?"
        if not db.execute(update, (after, person, before)).rowcount:
            return False
        db.executemany("INSERT INTO answers VALUES (?, ?, ?)", [(person, *answer) for answer in answers])
        return True

    def find(self, session: str) -> sqlite3.Row | None:
        with self._transaction() as db:
            return db.execute("SELECT * FROM participants WHERE session = ?", (session,)).fetchone()

    def enrol(self, session: str, answers: Answers, eligible: bool) -> None:
        """Of someone who is not eligible, only that fact is kept."""
        code = "".join(secrets.choice(CODE_LETTERS) for _ in range(12)) if eligible else None
        with self._transaction() as db:
            added = db.execute(
                "INSERT INTO participants (session, code, step) VALUES (?, ?, 'ineligible') "
                "ON CONFLICT (session) DO NOTHING",
                (session, code),
            )
            if added.rowcount and added.lastrowid and eligible:
                self._advance(db, added.lastrowid, "ineligible", "profile", answers)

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
                    "INSERT INTO impressions VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, NULL)",
                    [(person, rank, *card) for rank, card in enumerate(cards, 1)],
                )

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
        with self._transaction() as db:
            self._advance(db, person, "questions", "done", answers)

    def withdraw(self, code: str) -> bool:
        """Delete what this code's owner gave us. Their place in the blocks stays, so they are counted."""
        with self._transaction() as db:
            person = db.execute("SELECT id FROM participants WHERE code = ?", (code,)).fetchone()
            if person:
                db.execute("DELETE FROM answers WHERE participant = ?", person)
                db.execute("DELETE FROM impressions WHERE participant = ?", person)
                db.execute(
                    "UPDATE participants SET step = 'withdrawn', category = NULL, shown_at = NULL, "
                    "page_seconds = NULL WHERE id = ?",
                    person,
                )
            return person is not None
