-- From schema version 1 to 2. A new database takes this step too.
ALTER TABLE trial ADD declined INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trial ADD ids_erased INTEGER NOT NULL DEFAULT 0;
-- started_at is a clock time, which is erased on finishing or withdrawing. `finished` outlasts a withdrawal.
ALTER TABLE participants ADD started_at REAL;
ALTER TABLE participants ADD seconds REAL;
ALTER TABLE participants ADD finished INTEGER NOT NULL DEFAULT 0;
ALTER TABLE impressions ADD personal_line TEXT;
-- All that could tie a row to a person. No analysis reads it, and `status --erase-ids` empties it.
CREATE TABLE payments (
    participant INTEGER PRIMARY KEY REFERENCES participants,
    panel_id TEXT UNIQUE COLLATE NOCASE,
    completion TEXT UNIQUE            -- random, and made only on finishing
);
CREATE TABLE changes (
    day TEXT NOT NULL DEFAULT CURRENT_DATE,
    enrolled INTEGER NOT NULL,        -- how many had joined before it
    key TEXT NOT NULL,
    old TEXT NOT NULL,                -- JSON
    new TEXT NOT NULL
);
-- Version 1 gave its finishers one code for both uses.
UPDATE participants SET finished = 1 WHERE step = 'done';
INSERT INTO payments SELECT id, NULL, code FROM participants WHERE finished;
PRAGMA user_version = 2;
