"""Learning from the chat that has arrived since the last time, a batch at a time."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from wechat_oracle.agent.agent import Agent
from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.agent.memory.study import Study
from wechat_oracle.agent.tools import history
from wechat_oracle.archive.learning import Learning
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.errors import UserError
from wechat_oracle.llm.meter import OverBudgetError, Tab

WIDTH = 1000
LOOKUPS = (
    history.search_group_messages,
    history.get_message_context,
    history.view_quoted_chain,
    history.expand_forward_bundle,
)


class Batch(NamedTuple):
    """A group's first batch is its latest chat, newest first. Later ones go on in order of arrival."""

    messages: list[Message]
    unread: int  # these included
    first_ends_at: MsgId | None  # the first batch also passes over all that came before it


class Lurked(NamedTuple):
    read: int
    refused: int  # left out, as the provider's moderation refuses them
    unread: int
    versions: list[int]

    def __str__(self) -> str:
        refused = f", and skipped {self.refused:,} that the provider's moderation refuses" * bool(self.refused)
        outcome = "The memory was updated." if self.versions else "The memory is unchanged."
        return f"Read {self.read:,} message(s){refused}. {outcome}" + f" {self.unread:,} more wait." * bool(self.unread)


@dataclass(frozen=True)
class Lurker:
    agent: Agent
    batch_size: int
    steps: int

    def next_batch(self, group: GroupKey) -> Batch:
        archive = self.agent.archive
        cursor, ids = (
            Learning(archive.db).lurk_cursor(group),
            archive.index.admitted(group, Filters(), Audience.GROUP)["msg_id"],
        )
        if cursor is None:
            last = MsgId(int(ids.max(initial=0)))
            latest = archive.messages.recent(group, self.batch_size, Audience.GROUP)
            return Batch([message for message in reversed(latest) if message.msg_id <= last], len(ids), last)
        ids = ids[ids > cursor.msg_id]
        return Batch(archive.messages.load(ids[: self.batch_size].tolist(), Audience.GROUP), len(ids), None)

    async def lurk(self, tab: Tab, batch: Batch, on_tool: Callable[[str], None] = lambda _: None) -> Lurked:
        """The cursor moves only over what the model was shown, and only once it has had its say."""
        passed: list[Message] = []

        def chat(evidence: Evidence, room: float) -> list[str]:
            lines = evidence.show(batch.messages, int(min(WIDTH, room / 2)), room)
            passed[:] = takewhile(lambda m: m.msg_id in lines or m.msg_id in evidence.refused, batch.messages)
            if not passed:
                raise OverBudgetError("No message fits. Raise WO_BUDGET_DAILY_TOKENS or WO_LLM_CONTEXT_TOKENS.")
            in_order = sorted(passed, key=lambda message: (message.t, message.msg_id))
            return [lines[message.msg_id] for message in in_order if message.msg_id in lines]

        lesson = await Study(self.agent, "lurk", self.steps, LOOKUPS, on_tool).run(tab, chat)
        if lesson.overtaken:
            raise UserError(
                "The memory was changed by someone else meanwhile. The next lurk reads these messages again."
            )
        cursor = batch.first_ends_at or passed[-1].msg_id
        await asyncio.to_thread(Learning(self.agent.archive.db).lurked, tab.group, cursor, time.time())
        refused = sum(message.msg_id in lesson.evidence.refused for message in passed)
        return Lurked(
            len(passed) - refused, refused, 0 if batch.first_ends_at else batch.unread - len(passed), lesson.versions
        )
