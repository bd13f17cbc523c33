-- What a model did in a turn. A turn has several runs when it is tried again or reflected on.
CREATE TABLE runs (
    run_id INTEGER PRIMARY KEY AUTOINCREMENT,
    turn_id INTEGER NOT NULL REFERENCES turns,
    purpose TEXT NOT NULL,
    started_at REAL NOT NULL,
    seconds REAL NOT NULL,
    tokens INTEGER NOT NULL,
    steps TEXT NOT NULL, -- JSON: the tools it called, without what they returned
    reply TEXT, -- NULL: silence
    error TEXT NOT NULL
);
CREATE INDEX runs_by_turn ON runs (turn_id);
CREATE INDEX runs_by_time ON runs (started_at);

-- Messages that the provider's moderation does not let into a prompt.
CREATE TABLE refused (
    msg_id INTEGER PRIMARY KEY REFERENCES messages,
    group_key INTEGER NOT NULL REFERENCES groups
);
