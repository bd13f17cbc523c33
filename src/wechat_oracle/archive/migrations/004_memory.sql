DROP TABLE memory_versions;

-- Every version of a group's two documents. The one written last is in force.
CREATE TABLE memory_versions (
    version_id INTEGER PRIMARY KEY AUTOINCREMENT,
    group_key INTEGER NOT NULL REFERENCES groups,
    document TEXT NOT NULL CHECK (document IN ('group_memory', 'persona_drift')),
    written_at REAL NOT NULL,
    cause TEXT NOT NULL,
    turn_id INTEGER REFERENCES turns, -- NULL when no turn of this archive wrote it
    text TEXT NOT NULL
);
CREATE INDEX memory_versions_in_order ON memory_versions (group_key, document, written_at);

-- Reflection has considered the group's replies up to this part of the outbox.
CREATE TABLE reflection_cursors (
    group_key INTEGER PRIMARY KEY REFERENCES groups,
    part_id INTEGER NOT NULL,
    moved_at REAL NOT NULL
);

-- To be forgotten is not to opt in again. This holds the choice until the member's next message.
CREATE TABLE kept_opt_outs (
    group_id TEXT NOT NULL,
    member_digest INTEGER NOT NULL,
    PRIMARY KEY (group_id, member_digest)
) WITHOUT ROWID;

-- Nor may the bot start speaking in a forgotten group where it was told to keep quiet.
CREATE TABLE kept_policies (
    group_id TEXT PRIMARY KEY,
    policy TEXT NOT NULL
) WITHOUT ROWID;
CREATE TRIGGER returning_group AFTER INSERT ON groups
WHEN EXISTS (SELECT 1 FROM kept_policies WHERE group_id = NEW.group_id) BEGIN
    UPDATE groups SET policy = (SELECT policy FROM kept_policies WHERE group_id = NEW.group_id)
    WHERE group_key = NEW.group_key; DELETE FROM kept_policies WHERE group_id = NEW.group_id; END;
