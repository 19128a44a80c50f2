-- Schema version 1, which schema_2.sql extends. Released databases have it, so it never changes.
-- It holds no address or browser. The clock time shown_at is erased on leaving the ads.
CREATE TABLE trial (
    design TEXT NOT NULL,             -- JSON
    model TEXT NOT NULL,              -- fingerprint
    ads TEXT NOT NULL,                -- fingerprint
    pilot INTEGER NOT NULL,
    started TEXT NOT NULL DEFAULT CURRENT_DATE
);
CREATE TABLE participants (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL UNIQUE,     -- hash of the browser's random cookie
    code TEXT UNIQUE,                 -- the random code that withdraws
    step TEXT NOT NULL CHECK (step IN ('profile', 'site', 'questions', 'done', 'ineligible', 'withdrawn')),
    "group" TEXT,                     -- kept after withdrawal, so that blocks and counts stay right
    allocation INTEGER UNIQUE,        -- 0 for the first person randomised, 1 for the next
    category TEXT,
    shown_at REAL,
    page_seconds REAL
);
CREATE TABLE answers (
    participant INTEGER NOT NULL REFERENCES participants,
    question TEXT NOT NULL,
    answer TEXT NOT NULL,             -- the label; the multi-select has a row for each tick
    PRIMARY KEY (participant, question, answer)
) WITHOUT ROWID;
CREATE TABLE impressions (
    participant INTEGER NOT NULL REFERENCES participants,
    rank INTEGER NOT NULL,            -- 1 is the recommended ad
    ad_id TEXT NOT NULL,
    brand TEXT NOT NULL,
    message TEXT NOT NULL,
    reason TEXT,
    writer TEXT,
    fallback INTEGER NOT NULL,        -- the design's writer was slow, failed, or broke a rule
    clicked INTEGER NOT NULL DEFAULT 0,
    dwell_seconds REAL,               -- time on screen; null without JavaScript
    PRIMARY KEY (participant, rank)
) WITHOUT ROWID;
