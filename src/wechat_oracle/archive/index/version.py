"""Which tokenizer and timeline layout built the index."""

from wechat_oracle.archive.database import Database
from wechat_oracle.errors import UserError

# Raise this with any change to the tokens, to `Content.text` or to the timeline's records. The index keeps no
# text, so a row is deleted by giving its tokens again, and different ones would corrupt it.
VERSION = 3


def is_current(db: Database) -> bool:
    return bool(db.value("SELECT value FROM facts WHERE name = 'index_version'") == VERSION)


def require_current(db: Database) -> None:
    if not is_current(db):
        raise UserError(f"The search index of {db.path} is from another version. Run `wechat-oracle reindex`.")


def mark_current(db: Database) -> None:
    db.run("INSERT OR REPLACE INTO facts VALUES ('index_version', ?)", VERSION)
