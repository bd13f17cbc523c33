"""What a turn in the group may do other than answer."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat

from wechat_oracle.agent.occasion import FollowUp
from wechat_oracle.agent.toolset import ToolError, writes
from wechat_oracle.chat.wording import one_line, shorten

INTENT_WIDTH = 300


@dataclass
class Conduct:
    may_follow_up: bool
    follow_up: FollowUp | None = None

    def stay_silent(self, reason: str = "") -> str:
        """这次不发言"""
        return "ok"

    @writes
    def schedule_followup(
        self,
        kind: Annotated[Literal["committed", "thread"], Field(description="committed 答应了要回来；thread 看话题")],
        intent: str,
        reason: str,
        delay_seconds: FiniteFloat | None = None,
        max_followups: int | None = None,
    ) -> str:
        """回复之后，过几分钟再来看一眼"""
        if not self.may_follow_up:
            raise ToolError("这次不能安排跟进，也不要答应稍后回来")
        intent, reason = (shorten(one_line(text), INTENT_WIDTH) for text in (intent, reason))
        if not intent:
            raise ToolError("intent 要写明到时候做什么")
        self.follow_up = FollowUp(kind, intent, reason, delay_seconds, max_followups)
        return "已记下。现在给出这次的回复。"
