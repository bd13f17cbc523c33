"""One row for each call to a model."""

import math
from typing import NamedTuple

from wechat_oracle.archive.database import Database
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.periods import Period


class Tokens(NamedTuple):
    prompt: int = 0
    cached: int = 0  # part of `prompt`
    output: int = 0

    @property
    def charged(self) -> int:
        """What counts against a budget: a cached token is a tenth."""
        return self.prompt - self.cached + self.cached // 10 + self.output


class Calls(NamedTuple):
    at: int
    group: GroupKey
    purpose: str
    model: str
    calls: int
    charged: int
    tokens: Tokens


class Usage:
    def __init__(self, db: Database) -> None:
        self._db = db

    def charged_in(self, day: Period, group: GroupKey, open_after: float = math.inf) -> tuple[int, int]:
        """What this group has used, and what all have, leaving out unfinished calls that began after `open_after`."""
        row = self._db.rows(
            """SELECT total(charged * (group_key = ?)), total(charged) FROM usage
               WHERE at >= ? AND at < ? AND NOT (prompt_tokens IS NULL AND at > ?)""",
            *(group, *day, open_after),
        )
        return int(row[0][0]), int(row[0][1])

    def between(self, start: float, end: float) -> list[Calls]:
        """Summed by quarter of an hour, which no time zone's day divides."""
        rows = self._db.rows(
            """SELECT CAST(at / 900 AS INTEGER) * 900, group_key, purpose, model, count(*), sum(charged),
                      sum(coalesce(prompt_tokens, 0)), sum(coalesce(cached_tokens, 0)), sum(coalesce(output_tokens, 0))
               FROM usage WHERE at >= ? AND at < ? GROUP BY 1, 2, 3, 4""",
            *(start, end),
        )
        return [Calls._make((*row[:6], Tokens(*row[6:]))) for row in rows]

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
