"""What the bot says to a trigger. Whatever goes wrong, the group gets an apology and the operator the cause."""

import asyncio

from loguru import logger

from wechat_oracle.agent.agent import Agent
from wechat_oracle.agent.occasion import Occasion
from wechat_oracle.archive.index.search import MAX_QUERY_CHARACTERS
from wechat_oracle.archive.turns import Outcome
from wechat_oracle.bot.commands.command import Room, SlashCommand
from wechat_oracle.bot.commands.find import best_matches
from wechat_oracle.bot.commands.help import Help
from wechat_oracle.bot.reply import Reply, plain
from wechat_oracle.bot.triggers import Trigger
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import TurnId
from wechat_oracle.chat.periods import today
from wechat_oracle.errors import RequestError, UserError
from wechat_oracle.llm.meter import BudgetSpentError, OverBudgetError


async def respond(turn: TurnId, trigger: Trigger, room: Room, agent: Agent | None) -> tuple[Outcome, Reply | None]:
    pick = room.wording.pick
    try:
        reply = await _reply(turn, trigger, room, agent)
        return "replied" if reply else "silent", reply
    except RequestError as error:
        return "replied", Reply(f"⚠️ {pick(error.chinese, str(error))}")
    except BudgetSpentError as error:
        logger.warning("{}", error)
        midnight = today(room.wording.zone).start
        if await asyncio.to_thread(room.archive.turns.ended_since, room.group, "over_budget", midnight):
            return "over_budget", None
        return "over_budget", Reply(
            pick(
                "今天的问答额度不够用了。查记录还可以用 /find。",
                "I have no allowance left for questions today. /find still works.",
            )
        )
    except OverBudgetError as error:
        logger.warning("{}", error)
        return "failed", Reply(
            pick(
                "这个问题我眼下处理不了，问得短一点再试试吧。",
                "That is more than I can take on just now. Please try a shorter question.",
            )
        )
    except UserError as error:
        logger.error("Could not answer: {}", error)
    except Exception:
        logger.exception("Could not answer")
    return "failed", Reply(
        pick("抱歉，这次没答上来，请稍后再问一次。", "Sorry, I could not answer that. Please try again later.")
    )


async def _reply(turn: TurnId, trigger: Trigger, room: Room, agent: Agent | None) -> Reply | None:
    request = trigger.request
    if isinstance(request, RequestError):
        raise request
    if isinstance(request, SlashCommand):
        return await (request.run_with(agent) if agent and request.uses_model else asyncio.to_thread(request.run))
    if agent is None:
        if not request:
            return Help(room, trigger.message, "").run()
        return await asyncio.to_thread(best_matches, room, request[:MAX_QUERY_CHARACTERS], Filters())
    answer = await agent.answer(Occasion(room.group, turn, trigger.kind, trigger.message, name=room.bot_name))
    return Reply(text, answer.sources) if answer and (text := plain(answer.text)) else None
