DROP TABLE erasures;

-- What was erased on purpose, so that no source brings it back. Members and words are kept only as digests.
CREATE TABLE erasures (
    group_id TEXT, -- NULL: every group
    subject TEXT NOT NULL CHECK (subject IN ('everyone', 'member', 'name', 'reply', 'group')),
    digest INTEGER NOT NULL,
    length INTEGER NOT NULL, -- of a name or a reply, which is looked for inside other text
    before_t INTEGER NOT NULL
);

-- A reply may say whose words it quotes by nothing but their id.
CREATE TABLE erased_ids (
    group_digest INTEGER NOT NULL,
    wx_msg_id TEXT NOT NULL,
    part TEXT NOT NULL CHECK (part IN ('whole', 'quotes_of_it', 'its_quote')),
    PRIMARY KEY (group_digest, wx_msg_id, part)
) WITHOUT ROWID;

-- Sources go on listing a forgotten group. It stays out, name and all, until it has a message to keep.
CREATE TRIGGER forgotten_group BEFORE INSERT ON groups
WHEN EXISTS (SELECT 1 FROM erasures WHERE subject = 'group' AND group_id = NEW.group_id)
BEGIN SELECT RAISE(IGNORE); END;
CREATE TRIGGER forgotten_alias BEFORE INSERT ON group_aliases
WHEN EXISTS (SELECT 1 FROM erasures WHERE subject = 'group' AND group_id = NEW.group_id)
BEGIN SELECT RAISE(IGNORE); END;

-- A turn that was erased while another process was running it leaves nothing behind.
CREATE TRIGGER erased_turn_reply BEFORE INSERT ON outbox
WHEN NOT EXISTS (SELECT 1 FROM turns WHERE turn_id = NEW.turn_id)
BEGIN SELECT RAISE(IGNORE); END;
CREATE TRIGGER erased_turn_source BEFORE INSERT ON turn_sources
WHEN NOT EXISTS (SELECT 1 FROM turns WHERE turn_id = NEW.turn_id)
BEGIN SELECT RAISE(IGNORE); END;
