"""One row for each call to a model."""

import math
from typing import NamedTuple

from wechat_oracle.archive.database import Database
from wechat_oracle.chat.ids import GroupKey


class Tokens(NamedTuple):
    prompt: int = 0
    cached: int = 0  # part of `prompt`
    output: int = 0

    @property
    def charged(self) -> int:
        """What counts against a budget: a cached token is a tenth."""
        return self.prompt - self.cached + self.cached // 10 + self.output


class Usage:
    def __init__(self, db: Database) -> None:
        self._db = db

    def charged_since(self, since: float, group: GroupKey, open_after: float = math.inf) -> tuple[int, int]:
        """What this group has used, and what all have, leaving out unfinished calls that began after `open_after`."""
        row = self._db.rows(
            """SELECT total(charged * (group_key = ?)), total(charged) FROM usage
               WHERE at >= ? AND NOT (prompt_tokens IS NULL AND at > ?)""",
            *(group, since, open_after),
        )
        return int(row[0][0]), int(row[0][1])

    def reserve(self, at: float, group: GroupKey, purpose: str, model: str, tokens: int) -> int:
        return int(
            self._db.value(
                "INSERT INTO usage (at, group_key, purpose, model, charged) VALUES (?, ?, ?, ?, ?) RETURNING call_id",
                *(at, group, purpose, model, tokens),
            )
        )

    def settle(self, call_id: int, tokens: Tokens) -> None:
        with self._db.write():
            self._db.run(
                """UPDATE usage SET (charged, prompt_tokens, cached_tokens, output_tokens) = (?, ?, ?, ?)
                   WHERE call_id = ?""",
                *(tokens.charged, *tokens, call_id),
            )
