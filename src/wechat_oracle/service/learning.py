"""Reflection and lurking, built from the settings."""

from wechat_oracle.agent.agent import Agent
from wechat_oracle.archive.archive import Archive
from wechat_oracle.service.jobs import Job
from wechat_oracle.service.settings import Settings


def learning_jobs(settings: Settings, archive: Archive, agent: Agent) -> list[Job]:
    return []
