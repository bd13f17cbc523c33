-- What an engine made of the file, kept for the next message that carries it. NULL: not read yet.
ALTER TABLE media ADD COLUMN reading TEXT;
ALTER TABLE media ADD COLUMN failure TEXT;
CREATE INDEX media_failed ON media (path) WHERE failure IS NOT NULL;

-- The messages that wait for a transcript: as a queue for each engine, and by file.
CREATE INDEX messages_unread ON messages (kind = 'voice', t)
WHERE transcript IS NULL AND media_key IS NOT NULL AND kind IN ('image', 'sticker', 'voice');
CREATE INDEX messages_unread_by_file ON messages (media_key)
WHERE transcript IS NULL AND media_key IS NOT NULL AND kind IN ('image', 'sticker', 'voice');
