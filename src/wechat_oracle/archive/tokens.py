"""The short-lived tokens by which another process finds a running turn."""

import hashlib
import time

from wechat_oracle.archive.database import Database


class TurnTokens:
    def __init__(self, db: Database) -> None:
        self._db = db

    def issue(self, token: str, port: int, seconds: float) -> None:
        with self._db.write():
            self._db.run("DELETE FROM turn_tokens WHERE expires_at <= ?", time.time())  # left by a crash
            self._db.run("INSERT INTO turn_tokens VALUES (?, ?, ?)", _digest(token), port, time.time() + seconds)

    def revoke(self, token: str) -> None:
        with self._db.write():
            self._db.run("DELETE FROM turn_tokens WHERE digest = ?", _digest(token))

    def port_of(self, token: str) -> int | None:
        sql = "SELECT port FROM turn_tokens WHERE digest = ? AND expires_at > ?"
        port: int | None = self._db.value(sql, _digest(token), time.time())
        return port


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
