-- What a model wrote about a stretch of chat, under a hash of all that it was shown.
-- Once a message is hidden or changed, nothing asks for that hash again.
CREATE TABLE summary_parts (
    group_key INTEGER NOT NULL REFERENCES groups,
    fingerprint BLOB NOT NULL,
    text TEXT NOT NULL,
    written_at REAL NOT NULL,
    PRIMARY KEY (group_key, fingerprint)
);
CREATE INDEX summary_parts_by_age ON summary_parts (written_at);
-- Whatever is forgotten may be in any part, and a part can be written again.
CREATE TRIGGER erased_summary_parts AFTER INSERT ON erasures
BEGIN DELETE FROM summary_parts WHERE group_key IN (SELECT group_key FROM groups WHERE group_id = NEW.group_id); END;

-- A digest's sources are those of its turn.
CREATE TABLE digests (
    turn_id INTEGER PRIMARY KEY REFERENCES turns,
    group_key INTEGER NOT NULL REFERENCES groups,
    start_t INTEGER NOT NULL,
    end_t INTEGER NOT NULL,
    messages INTEGER NOT NULL,
    text TEXT NOT NULL,
    made_at REAL NOT NULL
);
CREATE INDEX digests_in_order ON digests (group_key, end_t);

-- Every period up to this time has had its digest, or was passed over. It outlives a digest that is erased.
CREATE TABLE digest_cursors (
    group_key INTEGER PRIMARY KEY REFERENCES groups,
    end_t INTEGER NOT NULL
);
