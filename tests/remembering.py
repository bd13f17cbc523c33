"""A group's memory, as a model's tools and the owner's commands reach it."""

import asyncio
from contextlib import contextmanager

from harness import GROUP
from standins.model import call
from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.wording import Wording
from wechat_oracle.service.agents import open_agent
from wechat_oracle.service.minds import build_mind
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.storage import archive_for_reading

READ = call("read_group_memory")


def update(text):
    return call("update_group_memory", notes_text=text)


@contextmanager
def opened(group=GROUP):
    settings = load_settings()
    with archive_for_reading(settings) as archive:
        yield build_mind(settings, archive), archive, archive.groups.find(group).key


@contextmanager
def tools(*shown, audience=Audience.GROUP):
    """The memory tools of a turn that has been shown these messages."""
    with opened() as (mind, archive, key):
        evidence = Evidence(Wording(archive.zone))
        evidence.show(archive.messages.load(shown, audience), 100)
        yield mind.tools(key, audience, evidence)


def remembered(document="group_memory", group=GROUP):
    with opened(group) as (mind, _, key):
        return mind.documents.versions.current(key, document)


def write(text, document="group_memory", group=GROUP):
    """The owner replaces the text."""
    with opened(group) as (mind, _, key):
        return mind.documents.edit(key, document, text, was=remembered(document, group))


def once(work):
    """One round of a background job."""

    async def run():
        with opened() as (_, archive, _):
            async with open_agent(settings := load_settings(), archive) as agent:
                await work(settings, agent)

    asyncio.run(run())


def opt(name, *, out):
    with opened() as (_, archive, key):
        archive.opt(key, f"wxid_{name.encode().hex()}", out=out)
