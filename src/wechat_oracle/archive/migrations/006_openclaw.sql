-- A turn that OpenClaw is running, and the loopback port on which that turn takes its tool calls.
CREATE TABLE turn_tokens (
    digest BLOB PRIMARY KEY, -- of the token, which is stored nowhere
    port INTEGER NOT NULL,
    expires_at REAL NOT NULL
) WITHOUT ROWID;
