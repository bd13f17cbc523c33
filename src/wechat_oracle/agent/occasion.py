"""Why the agent takes a turn, and what may come of it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from wechat_oracle.archive.turns import TriggerKind
from wechat_oracle.chat.ids import GroupKey, TurnId
from wechat_oracle.chat.message import Message


@dataclass(frozen=True)
class Occasion:
    group: GroupKey
    turn: TurnId
    kind: TriggerKind
    message: Message | None = None  # what woke the bot. A follow-up and the owner's question have none
    words: str = ""  # the owner's question, or a follow-up's intent
    name: str = ""  # the bot's, in this group
    proactive: bool = False  # whether an uninvited turn may do more than add to the topic
    may_follow_up: bool = False


class FollowUp(NamedTuple):
    """As the model asked for it. The bot applies the limits."""

    kind: Literal["committed", "thread"]
    intent: str
    reason: str
    delay_seconds: float | None = None
    max_followups: int | None = None
