"""Reflection and lurking, built from the settings. Each is a job of its own, so no reply waits for either."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from loguru import logger

from wechat_oracle.agent.agent import Agent
from wechat_oracle.agent.memory.lurk import Lurker
from wechat_oracle.agent.memory.reflection import Reflector
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.learning import Learning
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.message import Audience, Group
from wechat_oracle.errors import UserError
from wechat_oracle.llm.meter import Tab
from wechat_oracle.service.jobs import Job
from wechat_oracle.service.settings import Settings

LOOK_SECONDS = 3
REFLECTION_PAUSE_SECONDS = 300
REFLECTION_REACH_SECONDS = 86_400  # turning reflection on must not pay for months of old replies


def learning_jobs(settings: Settings, archive: Archive, agent: Agent) -> list[Job]:
    jobs = (
        (settings.agent_reflection_enabled, reflect_where_due, LOOK_SECONDS),
        (settings.agent_lurk_enabled, lurk_where_due, settings.agent_lurk_interval_seconds),
    )
    return [partial(_every, seconds, partial(work, settings, agent)) for wanted, work, seconds in jobs if wanted]


def build_lurker(settings: Settings, agent: Agent) -> Lurker:
    return Lurker(agent, settings.agent_lurk_recent_msgs, settings.agent_lurk_max_steps)


async def reflect_where_due(settings: Settings, agent: Agent) -> None:
    archive, now = agent.archive, time.time()
    due = await asyncio.to_thread(
        Learning(archive.db).unreflected,
        *(now, REFLECTION_PAUSE_SECONDS, now - REFLECTION_REACH_SECONDS),
        unsent_too=not settings.reply,
    )
    for group, exchanges in due.items():
        with _alone("Reflection", group):
            if await asyncio.to_thread(_may_learn, settings, archive, group):
                await Reflector(agent, settings.agent_reflect_max_steps).reflect(group, exchanges)


async def lurk_where_due(settings: Settings, agent: Agent) -> None:
    archive, lurker = agent.archive, build_lurker(settings, agent)
    for group in await asyncio.to_thread(archive.groups.all):
        with _alone("Lurking", group.id):
            if await asyncio.to_thread(_may_learn, settings, archive, group.key):
                await _keep_up(settings, lurker, group)


async def _keep_up(settings: Settings, lurker: Lurker, group: Group) -> None:
    """Read more than was said in the interval. So lurking never falls behind, and an import is paid for slowly."""
    lately = Filters(start=max(0, int(time.time() - settings.agent_lurk_interval_seconds)))
    due = len(await asyncio.to_thread(lurker.agent.archive.index.admitted, group.key, lately, Audience.GROUP))
    while due >= 0:
        batch = await asyncio.to_thread(lurker.next_batch, group.key)
        if not batch.messages or batch.unread < settings.agent_lurk_min_new_messages:
            return
        lurked = await lurker.lurk(Tab(group.key, "lurk", uninvited=True), batch)
        logger.info("Lurked in {}. {}", group.id, lurked)
        due -= lurked.read + lurked.refused


async def _every(seconds: float, work: Job) -> None:
    while True:
        await work()
        await asyncio.sleep(seconds)


def _may_learn(settings: Settings, archive: Archive, group: GroupKey) -> bool:
    policy = archive.policies.of(group, settings.default_policy)
    return policy.mode != "record" and not policy.paused


@contextmanager
def _alone(work: str, group: object) -> Iterator[None]:
    """One group's failure neither holds up the others nor restarts the job, which would pay for it again at once."""
    try:
        yield
    except UserError as error:
        logger.warning("{} in group {} will be tried again later. {}", work, group, error)
    except Exception:
        logger.exception("{} in group {} failed", work, group)
