"""Work that was under way during a `forget` still holds what was erased, and must not write it down again."""

from wechat_oracle.archive.database import Database


def erased_since(db: Database, moment: float) -> bool:
    return bool(db.value("SELECT value >= ? FROM facts WHERE name = 'erased_at'", moment))
