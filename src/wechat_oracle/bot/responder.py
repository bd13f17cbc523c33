"""What the bot says to a trigger. Whatever goes wrong, an asker gets an apology and the operator the cause."""

import asyncio
from typing import NamedTuple

from loguru import logger

from wechat_oracle.agent.agent import Agent
from wechat_oracle.agent.occasion import FollowUp, Occasion
from wechat_oracle.archive.index.search import MAX_QUERY_CHARACTERS
from wechat_oracle.bot.commands.command import Room, SlashCommand, Switch
from wechat_oracle.bot.commands.find import best_matches
from wechat_oracle.bot.commands.help import Help
from wechat_oracle.bot.reply import Reply, plain
from wechat_oracle.bot.triggers import Trigger
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.outcomes import Outcome
from wechat_oracle.chat.periods import today
from wechat_oracle.errors import RequestError, UserError
from wechat_oracle.llm.client import RefusedError
from wechat_oracle.llm.meter import BudgetSpentError, OverBudgetError

_NO_BUDGET = (
    "今天的问答额度不够用了。查记录还可以用 /find。",
    "I have no allowance left for questions today. /find still works.",
)
_TOO_MUCH = (
    "这个问题我眼下处理不了，问得短一点再试试吧。",
    "That is more than I can take on just now. Please try a shorter question.",
)
_REFUSED = "这个问题我答不了，换个问法吧。", "I cannot answer that one. Please put it another way."
_SORRY = "抱歉，这次没答上来，请稍后再问一次。", "Sorry, I could not answer that. Please try again later."


class Ending(NamedTuple):
    outcome: Outcome
    reply: Reply | None = None
    detail: str = ""  # for the operator
    follow_up: FollowUp | None = None


async def respond(trigger: Trigger, occasion: Occasion, room: Room, agent: Agent | None) -> Ending:
    def failure(outcome: Outcome, words: tuple[str, str], cause: str) -> Ending:
        return Ending(outcome, Reply(room.wording.pick(*words)) if trigger.invited else None, cause)

    try:
        return await _answer(trigger, occasion, room, agent)
    except RequestError as error:
        return failure("replied" if trigger.invited else "failed", (f"⚠️ {error.chinese}", f"⚠️ {error}"), "")
    except BudgetSpentError as error:
        logger.warning("{}", error)
        midnight = today(room.wording.zone).start
        told = await asyncio.to_thread(room.archive.turns.ended_since, room.group, "over_budget", midnight)
        return Ending("over_budget", None, str(error)) if told else failure("over_budget", _NO_BUDGET, str(error))
    except OverBudgetError as error:
        logger.warning("{}", error)
        return failure("failed", _TOO_MUCH, str(error))
    except RefusedError as error:
        logger.warning("{}", error)
        return failure("failed", _REFUSED, str(error))
    except UserError as error:
        logger.error("Could not answer: {}", error)
        return failure("failed", _SORRY, str(error))
    except Exception as error:
        logger.exception("Could not answer")
        return failure("failed", _SORRY, f"{type(error).__name__}: see the process log.")


async def _answer(trigger: Trigger, occasion: Occasion, room: Room, agent: Agent | None) -> Ending:
    request = trigger.request
    if isinstance(request, RequestError):
        raise request
    if isinstance(request, SlashCommand):
        reply = await (request.run_with(agent) if agent else asyncio.to_thread(request.run))
        return Ending("acknowledged" if isinstance(request, Switch) else "replied", reply)
    if agent:
        if (answer := await agent.answer(occasion)) and (text := plain(answer.text)):
            return Ending("replied", Reply(text, answer.sources), follow_up=answer.follow_up)
        return Ending("silent")
    if trigger.kind != "mention":  # search results are no answer to a "thanks"
        return Ending("silent", detail="There is no model. Set WO_LLM_API_KEY.")
    if not request:
        return Ending("replied", Help(room, trigger.message, "").run())
    return Ending("replied", await asyncio.to_thread(best_matches, room, request[:MAX_QUERY_CHARACTERS], Filters()))
