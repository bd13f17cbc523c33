-- Every version of a group's two documents. The one written last is in force.
CREATE TABLE memory_versions (
    version_id INTEGER PRIMARY KEY AUTOINCREMENT,
    group_key INTEGER NOT NULL REFERENCES groups,
    document TEXT NOT NULL CHECK (document IN ('group_memory', 'persona_drift')),
    text TEXT NOT NULL,
    written_at REAL NOT NULL,
    turn_id INTEGER REFERENCES turns -- NULL when no turn of this archive wrote it
);
CREATE INDEX memory_versions_in_order ON memory_versions (group_key, document, written_at);

-- Lurking has read every message of the group up to this one.
CREATE TABLE lurk_cursors (
    group_key INTEGER PRIMARY KEY REFERENCES groups,
    msg_id INTEGER NOT NULL,
    moved_at REAL NOT NULL
);
