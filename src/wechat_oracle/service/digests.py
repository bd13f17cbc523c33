"""Digests, built from the settings."""

from collections.abc import Callable

from wechat_oracle.agent.agent import Agent
from wechat_oracle.archive.archive import Archive
from wechat_oracle.service.jobs import Job
from wechat_oracle.service.settings import Settings


def digest_jobs(settings: Settings, archive: Archive, agent: Agent | None, on_queued: Callable[[], None]) -> list[Job]:
    return []
