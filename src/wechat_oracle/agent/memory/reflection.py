"""Learning from the agent's own exchanges, several at once, after the replies have gone out."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass

from loguru import logger

from wechat_oracle.agent.agent import Agent
from wechat_oracle.agent.evidence import Evidence, as_words
from wechat_oracle.agent.memory.study import Study
from wechat_oracle.archive.learning import Exchange, Learning
from wechat_oracle.chat.facts import Names
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.message import Audience, Author
from wechat_oracle.chat.wording import shorten
from wechat_oracle.llm.client import RefusedError
from wechat_oracle.llm.meter import OverBudgetError, Tab

WIDTH = 500
NEIGHBOURS = 3  # on each side of the question: what led up to it, and how people took the reply
MOST_SOURCES = 5


@dataclass(frozen=True)
class Reflector:
    agent: Agent
    steps: int

    async def reflect(self, group: GroupKey, exchanges: Sequence[Exchange]) -> None:
        """Whatever does not fit, or fails, is left for the next time."""
        learning, done = Learning(self.agent.archive.db), 0

        def chat(evidence: Evidence, room: float) -> list[str]:
            nonlocal done
            lines, done = [], 0
            for exchange in exchanges:
                if (told := self._tell(group, exchange, evidence, room)) is None:
                    break
                lines += told
                room -= sum(len(line) + 1 for line in told)
                done = exchange.last_part
            if not done:
                raise OverBudgetError("No exchange fits. Raise WO_BUDGET_DAILY_TOKENS or WO_LLM_CONTEXT_TOKENS.")
            return lines

        await asyncio.to_thread(learning.reflected, group, 0, time.time())
        study, tab = Study(self.agent, "reflection", self.steps), Tab(group, "reflection", uninvited=True)
        try:
            if (await study.run(tab, chat)).overtaken:
                return
        except RefusedError:
            logger.warning("The provider's moderation refuses a reflection, so those replies are passed over")
        await asyncio.to_thread(learning.reflected, group, done, time.time())

    def _tell(self, group: GroupKey, exchange: Exchange, evidence: Evidence, room: float) -> list[str] | None:
        """The lines of one exchange: none if it is hidden by now, and None if there is no room for it."""
        archive, audience = self.agent.archive, Audience.GROUP
        asked = [exchange.msg_id] if exchange.msg_id else []
        needed = list(dict.fromkeys([*asked, *Learning(archive.db).sources(exchange.turn)]))
        if len(drawn_on := list(evidence.passable(archive.messages.load(needed, audience)))) < len(needed):
            return []
        if Names(archive.members.opted_out_names(group)).appear_in(exchange.text):
            return []
        if (width := int(min(WIDTH, room / 4))) < 50:
            return None
        reply = f"你的回答：{as_words(shorten(exchange.text, width))}"
        nearby = archive.messages.around(group, asked[0], NEIGHBOURS, NEIGHBOURS, audience) if asked else []
        cited = [each for each in drawn_on if each.msg_id in asked or evidence.wording.sender(each) in exchange.text]
        wanted = [*cited[: MOST_SOURCES + 1], *(message for message in nearby if message.author is not Author.BOT)]
        fresh = {message.msg_id: message for message in wanted if message.msg_id not in evidence.shown}
        lines = evidence.show(fresh.values(), width, room - len(reply))
        in_order = sorted(lines, key=lambda key: (fresh[key].t, key))
        question = f"（对 [{asked[0]}]）" if asked else ""
        return [*(lines[key] for key in in_order), question + reply]
