"""A rehearsal, built from the settings, and what it would cost."""

from collections import Counter
from collections.abc import Callable
from itertools import islice
from random import Random

from msgspec import Struct

from wechat_oracle.agent.agent import Agent
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.turns import Turn
from wechat_oracle.archive.usage import Tokens
from wechat_oracle.bot.listener import Listener
from wechat_oracle.bot.rehearsal import Rehearsal
from wechat_oracle.bot.responder import Ending, respond
from wechat_oracle.bot.speaker import Speaker
from wechat_oracle.bot.triggers import Trigger
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.chat.policy import Policy
from wechat_oracle.chat.wording import Wording
from wechat_oracle.llm.sizes import likely
from wechat_oracle.service.settings import Settings
from wechat_oracle.service.spending import cost_of
from wechat_oracle.service.wiring import manners_from

# A typical call, beyond the recent chat. A question takes two: one to search and one to answer.
RULES_AND_TOOLS_TOKENS, OUTPUT_TOKENS = 3300, 300


class Forecast(Struct):
    messages: int
    days: int
    wake_ups: dict[str, int]  # by trigger kind
    wake_ups_per_day: float
    calls_per_day: float
    tokens_per_day: int
    cost_per_day: float | None


class Stage:
    def __init__(
        self, settings: Settings, archive: Archive, group: GroupKey, policy: Policy, period: Filters, seed: int
    ) -> None:
        self._settings, self._archive, self._group, self._policy = settings, archive, group, policy
        self._period, self._seed = period, seed
        self._manners, self._wording = manners_from(settings), Wording(settings.zone, settings.language)

    def forecast(self) -> Forecast:
        """It counts on no cache hits, and leaves out reflection and follow-ups."""
        rehearsal, _ = self._rehearsal()
        kinds, calls = Counter[str](), 0
        for trigger in rehearsal.wake_ups():
            kinds[trigger.kind] += 1
            calls += trigger.uses_model * (1 + trigger.invited)
        days = max(1, rehearsal.days)
        tokens = Tokens(calls * self._prompt_tokens() // days, 0, calls * OUTPUT_TOKENS // days)
        return Forecast(
            messages=len(rehearsal),
            days=rehearsal.days,
            wake_ups=dict(kinds),
            wake_ups_per_day=round(kinds.total() / days, 1),
            calls_per_day=round(calls / days, 1),
            tokens_per_day=tokens.charged,
            cost_per_day=cost_of(self._settings, self._settings.llm_model, tokens),
        )

    async def play(self, agent: Agent, most: int, show: Callable[[Trigger, Ending], None]) -> None:
        """Take the first turns of the agent for real. Commands are left out."""
        (rehearsal, listener), turns = self._rehearsal(), self._archive.turns
        speaker = Speaker(self._archive, agent, self._manners)
        spoken = (trigger for trigger in rehearsal.wake_ups() if trigger.kind != "command")
        for trigger in islice(spoken, most):
            turn = Turn(turns.start(self._group, "rehearsal"), self._group, trigger.message.msg_id)
            ending = await respond(trigger, speaker.occasion(turn, trigger, listener), listener.room, agent)
            drew_on: list[Message] = [trigger.message, *(ending.reply.sources if ending.reply else ())]
            turns.finish(turn.id, "rehearsed", [message.msg_id for message in drew_on])
            show(trigger, ending)

    def _rehearsal(self) -> tuple[Rehearsal, Listener]:
        listener = Listener(self._archive, self._group, self._wording, self._manners, Random(self._seed))
        listener.adopt(self._policy)
        return Rehearsal(self._archive, listener, self._period), listener

    def _prompt_tokens(self) -> int:
        recent = self._archive.messages.recent(
            self._group, self._settings.agent_recent_context_chat, Audience.OWNERS_MODEL
        )
        return RULES_AND_TOOLS_TOKENS + likely([self._wording.line(message, 300) for message in recent])
