"""Summaries and digests, built from the settings."""

from collections.abc import Callable

from wechat_oracle.agent.agent import Agent
from wechat_oracle.agent.summaries.summariser import Summariser
from wechat_oracle.archive.archive import Archive
from wechat_oracle.bot.digests import Digester
from wechat_oracle.chat.wording import Wording
from wechat_oracle.service.jobs import Job
from wechat_oracle.service.settings import Settings


def build_summariser(settings: Settings, archive: Archive, agent: Agent | None) -> Summariser:
    return Summariser.of(agent) if agent else Summariser(archive, None, Wording(settings.zone, settings.language))


def build_digester(
    settings: Settings, archive: Archive, agent: Agent | None, on_queued: Callable[[], None]
) -> Digester:
    return Digester(
        build_summariser(settings, archive, agent),
        settings.default_policy,
        waits_for_source=settings.source != "none",
        max_age_seconds=settings.reply_max_age_seconds,
        signs=settings.reply_signed,
        on_queued=on_queued,
    )


def digest_jobs(settings: Settings, archive: Archive, agent: Agent | None, on_queued: Callable[[], None]) -> list[Job]:
    return [build_digester(settings, archive, agent, on_queued).run]
