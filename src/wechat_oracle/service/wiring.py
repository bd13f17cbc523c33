"""The bot, built from the settings."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from loguru import logger

from wechat_oracle.agent.agent import Agent
from wechat_oracle.archive.archive import Archive
from wechat_oracle.bot.courier import Courier
from wechat_oracle.bot.dispatcher import Dispatcher
from wechat_oracle.bot.manners import FollowUpLimits, Manners
from wechat_oracle.chat.wording import Wording
from wechat_oracle.service.agents import HOW_TO_ADD_A_KEY, open_agent
from wechat_oracle.service.digests import digest_jobs
from wechat_oracle.service.jobs import keep_running
from wechat_oracle.service.learning import learning_jobs
from wechat_oracle.service.openclaw import warn_if_unusable
from wechat_oracle.service.sending import build_courier
from wechat_oracle.service.settings import Settings


async def run_bot(settings: Settings, archive: Archive, listeners: list[Callable[[], None]]) -> None:
    """Answer until cancelled, woken through `listeners`. What was under way is taken up by the next run."""
    async with open_agent(settings, archive) as agent:
        courier = build_courier(settings, archive)
        dispatcher = build_bot(settings, archive, agent, courier)
        jobs = [dispatcher.run, courier.run, *digest_jobs(settings, archive, agent, courier.wake)]
        jobs += learning_jobs(settings, archive, agent) if agent else []
        listeners.append(dispatcher.wake)
        try:
            async with asyncio.TaskGroup() as tasks:
                for job in jobs:
                    tasks.create_task(keep_running(job))
                logger.info("Answering to @{}; replies go to {}", settings.bot_name, settings.reply_backend)
                await warn_if_unusable(settings)
                if agent:
                    await agent.model.load()  # now, rather than while the first asker waits
                else:
                    logger.info("With no model, a mention gets the best-matching messages. {}", HOW_TO_ADD_A_KEY)
        finally:
            listeners.remove(dispatcher.wake)


def build_bot(settings: Settings, archive: Archive, agent: Agent | None, courier: Courier) -> Dispatcher:
    manners = manners_from(settings)
    if agent is None:
        manners = replace(manners, posture="off")
    return Dispatcher(archive, agent, Wording(settings.zone, settings.language), manners, courier.wake)


def manners_from(settings: Settings) -> Manners:
    return Manners(
        defaults=settings.default_policy,
        admins=frozenset(settings.admins),
        signs=settings.reply_signed,
        mentions=settings.reply_mention_policy,
        posture=settings.agent_proactive_mode or "reactive",
        cooldown_seconds=settings.agent_cooldown_seconds,
        max_age_seconds=settings.reply_max_age_seconds,
        sends_limited=settings.reply_max_per_minute > 0,
        follow_ups=FollowUpLimits(
            settings.agent_continuation_max_followups * settings.agent_continuation_enabled,
            settings.agent_continuation_delay_seconds,
            settings.agent_continuation_ttl_seconds,
        ),
        parallel_turns=settings.dispatcher_worker_threads,
        poll_seconds=settings.dispatcher_poll_interval,
    )
