"""The trace of what a model did in each turn."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.chat.ids import GroupKey, MsgId, TurnId
from wechat_oracle.chat.wording import Wording, one_line, shorten

KEPT_SECONDS, KEPT_RUNS = 30 * 86_400, 10_000
MAX_STEPS, REPLY_WIDTH = 50, 4000


class Step(msgspec.Struct):
    """One tool call. Of the result it keeps no chat text, which may be recalled later."""

    tool: str
    arguments: str
    seconds: float
    characters: int
    messages: list[MsgId]  # those that it was the first to show
    error: str = ""


class Run(NamedTuple):
    turn: TurnId
    purpose: str
    started_at: float
    seconds: float
    tokens: int
    steps: Sequence[Step]
    reply: str | None  # as the model wrote it. None: silence, or an error
    error: str

    def described(self, wording: Wording) -> Iterator[str]:
        """The lines that the operator reads."""
        when = wording.minute(self.started_at)
        yield f"{when} turn {self.turn} {self.purpose}: {self.seconds:.1f} s, {self.tokens:,} tokens"
        for step in self.steps:
            outcome = step.error or f"{step.characters:,} characters, {len(step.messages)} new messages"
            yield f"  {step.tool} {step.arguments} -> {outcome}"
        if self.error:
            yield f"  failed: {one_line(self.error)}"
        else:
            yield f"  reply: {one_line(self.reply)}" if self.reply else "  silent"


class Runs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, run: Run) -> None:
        """A turn that was erased meanwhile leaves nothing behind."""
        steps, reply = as_json(run.steps[:MAX_STEPS]), run.reply and shorten(run.reply, REPLY_WIDTH)
        with self._db.write():
            self._db.run(
                "INSERT INTO runs SELECT NULL, turn_id, ?, ?, ?, ?, ?, ?, ? FROM turns WHERE turn_id = ?",
                *(run.purpose, run.started_at, run.seconds, run.tokens, steps, reply, run.error, run.turn),
            )
            self._db.run("DELETE FROM runs WHERE started_at < ?", run.started_at - KEPT_SECONDS)
            self._db.run("DELETE FROM runs WHERE run_id <= (SELECT max(run_id) FROM runs) - ?", KEPT_RUNS)

    def of(self, turn: TurnId) -> list[Run]:
        return self._newest("turn_id = ?", turn, KEPT_RUNS)

    def latest(self, group: GroupKey, count: int) -> list[Run]:
        return self._newest("group_key = ?", group, min(count, KEPT_RUNS))

    def erase(self, group: GroupKey) -> None:
        """A reply or a search may repeat anyone's words, so a group's traces go together."""
        with self._db.write():
            self._db.run("DELETE FROM runs WHERE turn_id IN (SELECT turn_id FROM turns WHERE group_key = ?)", group)

    def _newest(self, condition: str, key: int, count: int) -> list[Run]:
        """Oldest first."""
        rows = self._db.rows(
            f"""SELECT turn_id, purpose, runs.started_at, seconds, tokens, steps, reply, error
                FROM runs CROSS JOIN turns USING (turn_id) WHERE {condition} ORDER BY run_id DESC LIMIT ?""",
            *(key, count),
        )
        return [Run(*row)._replace(steps=msgspec.json.decode(row[5], type=list[Step])) for row in reversed(rows)]
