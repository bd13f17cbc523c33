"""The numbered steps that define the tables. A released step is never edited."""

from pathlib import Path

from wechat_oracle.archive.database import Database
from wechat_oracle.errors import UserError

APPLICATION_ID = 0x57784F72  # "WxOr"
STEPS = sorted(Path(__file__).parent.glob("[0-9][0-9][0-9]_*.sql"))


def is_from_0_1(db: Database) -> bool:
    """Whether WeChat Oracle 0.1 or a fork of it wrote the file. Their version numbers tell nothing."""
    return bool(db.value("SELECT 1 FROM pragma_table_info('messages') WHERE name = 'dedupe_key'"))


def format_version(db: Database) -> int:
    """How many steps the file has had. Refuses a file that is not ours to touch."""
    with db.read():
        version: int = db.value("PRAGMA user_version")
        if db.value("PRAGMA application_id") != APPLICATION_ID and db.value("SELECT count(*) FROM sqlite_schema"):
            if is_from_0_1(db):
                raise UserError(
                    f"{db.path} is an archive of WeChat Oracle 0.1. "
                    "Stop 0.1, then run `wechat-oracle init-db` to convert it."
                )
            raise UserError(f"{db.path} is not an archive of this program. Point WO_DB_PATH at another file.")
    if version > len(STEPS):
        raise UserError(f"{db.path} was written by a newer WeChat Oracle. Upgrade this one.")
    return version


def migrate(db: Database) -> None:
    """Apply the missing steps. Each commits together with its number."""
    if format_version(db) == 0:
        db.use_write_ahead_log()
    while format_version(db) < len(STEPS):
        with db.write():
            version = format_version(db)  # another process may have got here first
            for step in STEPS[version : version + 1]:
                for statement in step.read_text(encoding="utf-8").split(";\n"):
                    db.run(statement)
                db.run(f"PRAGMA application_id = {APPLICATION_ID}")
                db.run(f"PRAGMA user_version = {version + 1}")
