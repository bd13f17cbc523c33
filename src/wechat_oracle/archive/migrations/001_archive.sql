CREATE TABLE facts (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;

CREATE TABLE groups (
    group_key INTEGER PRIMARY KEY AUTOINCREMENT,
    group_id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    named_at INTEGER NOT NULL DEFAULT -1,
    messages INTEGER NOT NULL DEFAULT 0,
    first_t INTEGER,
    last_t INTEGER,
    media_bytes INTEGER NOT NULL DEFAULT 0,
    arrivals INTEGER NOT NULL DEFAULT 0, -- the next message's `arrival`
    policy TEXT NOT NULL DEFAULT '{}', -- JSON: the fields of Policy that the owner has set
    cursor INTEGER, -- the live source is read again from this time
    synced_at INTEGER,
    swept_at INTEGER,
    pull_since INTEGER, -- set while a pull of the history from this time is unfinished...
    pull_start INTEGER, -- ...with this much left to read
    pull_end INTEGER
);

-- A name in WO_GROUPS stays with the group that it first meant.
CREATE TABLE group_aliases (
    alias TEXT PRIMARY KEY,
    group_id TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE members (
    member_key INTEGER PRIMARY KEY AUTOINCREMENT,
    group_key INTEGER NOT NULL REFERENCES groups,
    member_id TEXT NOT NULL,
    public_name TEXT NOT NULL DEFAULT '', -- the current name that the group may see
    private_name TEXT NOT NULL DEFAULT '', -- the current one that only the owner may
    opted_out INTEGER NOT NULL DEFAULT 0,
    UNIQUE (group_key, member_id)
);
CREATE INDEX members_opted_out ON members (group_key) WHERE opted_out;

CREATE TABLE member_names (
    member_key INTEGER NOT NULL REFERENCES members,
    kind TEXT NOT NULL CHECK (kind IN ('group_nickname', 'nickname', 'display', 'remark')),
    name TEXT NOT NULL,
    first_seen INTEGER NOT NULL,
    last_seen INTEGER NOT NULL,
    PRIMARY KEY (member_key, kind, name)
) WITHOUT ROWID;

-- One row per distinct content, however many messages carry it.
CREATE TABLE media (
    media_key INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    group_key INTEGER, -- the first group to bring it, which is charged for its size
    reading TEXT, -- what an engine made of it, kept for the next message that carries it. NULL: not read yet
    failure TEXT
);
CREATE INDEX media_failed ON media (path) WHERE failure IS NOT NULL;
CREATE TRIGGER media_added AFTER INSERT ON media
BEGIN UPDATE groups SET media_bytes = media_bytes + new.size WHERE group_key = new.group_key; END;
CREATE TRIGGER media_removed AFTER DELETE ON media
BEGIN UPDATE groups SET media_bytes = media_bytes - old.size WHERE group_key = old.group_key; END;

CREATE TABLE messages (
    msg_id INTEGER PRIMARY KEY AUTOINCREMENT,
    group_key INTEGER NOT NULL REFERENCES groups,
    arrival INTEGER NOT NULL, -- 0, 1, 2 within the group: its place in the text index and the timeline
    t INTEGER NOT NULL,
    seq INTEGER NOT NULL, -- order within the second. Chat order is (t, seq, msg_id)
    wx_msg_id TEXT,
    member_key INTEGER REFERENCES members,
    author INTEGER NOT NULL, -- 0 member, 1 owner, 2 bot
    concealed INTEGER NOT NULL DEFAULT 0, -- by a recall, which is for good
    masked INTEGER NOT NULL DEFAULT 0, -- by an opt-out, which can be undone
    visibility AS (max(concealed, masked)), -- 0 visible, 1 quote hidden, 2 withheld, 3 opted out, 4 recalled
    command INTEGER NOT NULL,
    length INTEGER NOT NULL,
    verbatim INTEGER NOT NULL,
    kind TEXT NOT NULL,
    body TEXT NOT NULL,
    description TEXT NOT NULL DEFAULT '',
    url TEXT NOT NULL DEFAULT '',
    transcript TEXT,
    media_key INTEGER REFERENCES media,
    reply_to TEXT, -- the wx_msg_id that it quotes or recalls
    quote_text TEXT NOT NULL DEFAULT '',
    quote_name TEXT NOT NULL DEFAULT '',
    quote_member INTEGER REFERENCES members
);
-- A recall notice may carry the id of the message that it recalls. Ids are random, so each group's are kept together:
-- otherwise every import would rewrite pages all over the index.
CREATE UNIQUE INDEX messages_by_wx_id ON messages (group_key, wx_msg_id, kind = 'revoke');
CREATE INDEX messages_in_order ON messages (group_key, t, seq);
CREATE INDEX messages_by_target ON messages (group_key, reply_to) WHERE reply_to IS NOT NULL;
CREATE INDEX messages_unidentified ON messages (group_key, t) WHERE coalesce(wx_msg_id, '~') >= '~';
-- The messages that wait for a transcript: as a queue for each engine, and by file.
CREATE INDEX messages_unread ON messages (kind = 'voice', t)
WHERE transcript IS NULL AND media_key IS NOT NULL AND kind IN ('image', 'sticker', 'voice');
CREATE INDEX messages_unread_by_file ON messages (media_key)
WHERE transcript IS NULL AND media_key IS NOT NULL AND kind IN ('image', 'sticker', 'voice');

CREATE TABLE forwarded (
    msg_id INTEGER NOT NULL REFERENCES messages,
    seq INTEGER NOT NULL,
    sender TEXT NOT NULL,
    body TEXT NOT NULL,
    kind TEXT NOT NULL,
    t INTEGER,
    url TEXT NOT NULL,
    depth INTEGER NOT NULL,
    media_key INTEGER REFERENCES media,
    PRIMARY KEY (msg_id, seq)
) WITHOUT ROWID;

-- Messages whose file is still to be fetched. `due_at` is NULL once it has been given up.
CREATE TABLE downloads (
    msg_id INTEGER PRIMARY KEY REFERENCES messages,
    group_key INTEGER NOT NULL REFERENCES groups,
    t INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    due_at REAL DEFAULT 0
);
CREATE INDEX downloads_in_turn ON downloads (due_at, t DESC, group_key) WHERE due_at IS NOT NULL;

-- rowid = group_key << 32 | arrival
CREATE VIRTUAL TABLE text_index USING fts5 (tokens, content = '', detail = none, columnsize = 0, tokenize = ascii);
CREATE VIRTUAL TABLE index_words USING fts5vocab (text_index, row);
CREATE VIRTUAL TABLE index_entries USING fts5vocab (text_index, instance);
INSERT INTO text_index (text_index, rank) VALUES ('hashsize', 16777216);
INSERT INTO text_index (text_index, rank) VALUES ('automerge', 8);

-- Each message's time, sender, kind and length, packed so that a search loads a group at once.
CREATE TABLE timeline (
    group_key INTEGER NOT NULL REFERENCES groups,
    block INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    records BLOB NOT NULL,
    PRIMARY KEY (group_key, block)
);
CREATE INDEX timeline_by_revision ON timeline (group_key, revision);

CREATE TABLE turns (
    turn_id INTEGER PRIMARY KEY AUTOINCREMENT,
    group_key INTEGER NOT NULL REFERENCES groups,
    msg_id INTEGER UNIQUE REFERENCES messages,
    state TEXT NOT NULL DEFAULT 'new' CHECK (state IN ('new', 'queued', 'done')),
    trigger_kind TEXT,
    attempts INTEGER NOT NULL DEFAULT 0,
    rounds INTEGER NOT NULL DEFAULT 1, -- of a quick back-and-forth with the bot
    outcome TEXT,
    detail TEXT NOT NULL DEFAULT '', -- for the owner: the cause of a failure
    created_at REAL NOT NULL,
    started_at REAL,
    finished_at REAL
);
CREATE INDEX turns_open ON turns (state) WHERE state != 'done';
CREATE INDEX turns_in_order ON turns (group_key, created_at);
CREATE INDEX turns_triggered ON turns (group_key, trigger_kind, msg_id) WHERE trigger_kind IS NOT NULL;

-- The messages that a reply drew on. It is hidden when they are.
CREATE TABLE turn_sources (
    turn_id INTEGER NOT NULL REFERENCES turns,
    msg_id INTEGER NOT NULL REFERENCES messages,
    PRIMARY KEY (turn_id, msg_id)
) WITHOUT ROWID;
CREATE INDEX turn_sources_by_message ON turn_sources (msg_id);

-- What the agent means to come back to. A row goes when its own turn ends.
CREATE TABLE follow_ups (
    turn_id INTEGER PRIMARY KEY REFERENCES turns, -- the one that it follows
    own_turn INTEGER NOT NULL REFERENCES turns,
    group_key INTEGER NOT NULL REFERENCES groups,
    msg_id INTEGER NOT NULL, -- the message that began it all
    kind TEXT NOT NULL CHECK (kind IN ('committed', 'thread')),
    intent TEXT NOT NULL,
    delay REAL NOT NULL,
    further INTEGER NOT NULL -- how many more may follow this one
);

CREATE TABLE outbox (
    part_id INTEGER PRIMARY KEY AUTOINCREMENT,
    turn_id INTEGER NOT NULL REFERENCES turns,
    group_key INTEGER NOT NULL REFERENCES groups,
    asker INTEGER REFERENCES members,
    mention TEXT NOT NULL,
    body TEXT NOT NULL,
    expires_at REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'sending', 'sent', 'failed', 'unconfirmed')),
    reason TEXT,
    sent_at REAL,
    echo INTEGER REFERENCES messages -- the same words, as they came back from WeChat
);
CREATE INDEX outbox_open ON outbox (state) WHERE state IN ('queued', 'sending');
CREATE INDEX outbox_by_time ON outbox (sent_at);
CREATE INDEX outbox_by_turn ON outbox (turn_id);
CREATE INDEX outbox_by_echo ON outbox (echo) WHERE echo IS NOT NULL;

CREATE TABLE usage (
    call_id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    group_key INTEGER NOT NULL REFERENCES groups,
    purpose TEXT NOT NULL,
    model TEXT NOT NULL,
    charged INTEGER NOT NULL, -- what counts against the budget: the reservation, until the call ends
    prompt_tokens INTEGER,
    cached_tokens INTEGER,
    output_tokens INTEGER
);
CREATE INDEX usage_by_time ON usage (at);

-- Lurking has read every message of the group up to this one.
CREATE TABLE lurk_cursors (
    group_key INTEGER PRIMARY KEY REFERENCES groups,
    msg_id INTEGER NOT NULL,
    moved_at REAL NOT NULL
);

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

-- What a model wrote about a stretch of chat, under a hash of all that it was shown.
-- Once a message is hidden or changed, nothing asks for that hash again.
CREATE TABLE summary_parts (
    group_key INTEGER NOT NULL REFERENCES groups,
    fingerprint BLOB NOT NULL,
    text TEXT NOT NULL,
    written_at REAL NOT NULL,
    first_id INTEGER, -- for notes on one part: its bounds, at which a later summary cuts too
    last_id INTEGER,
    messages INTEGER,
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

-- A turn that OpenClaw is running, and the loopback port on which that turn takes its tool calls.
CREATE TABLE turn_tokens (
    digest BLOB PRIMARY KEY, -- of the token, which is stored nowhere
    port INTEGER NOT NULL,
    expires_at REAL NOT NULL
) WITHOUT ROWID;
