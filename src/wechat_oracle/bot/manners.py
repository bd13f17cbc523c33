"""How the bot behaves in every group. What differs between groups is their Policy."""

from dataclasses import dataclass
from typing import Literal

from wechat_oracle.chat.policy import Policy


@dataclass(frozen=True)
class FollowUpLimits:
    most: int  # after one reply; 0: none
    delay_seconds: float
    lifetime_seconds: float


@dataclass(frozen=True)
class Manners:
    defaults: Policy
    admins: frozenset[str]
    signs: bool  # the owner also chats from this account, so replies carry the bot's name
    mentions: Literal["always", "explicit", "never"]
    posture: Literal["off", "reactive", "proactive"]
    cooldown_seconds: float
    max_age_seconds: float
    sends_limited: bool
    follow_ups: FollowUpLimits
    parallel_turns: int
    poll_seconds: float
