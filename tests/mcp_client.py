"""The SDK's client for tests that are not async, and chats for it to find."""

import os
from contextlib import ExitStack

import mcp
import pytest
from anyio.from_thread import start_blocking_portal

from wechat_oracle.chat.incoming import Batch, Chat, Post
from wechat_oracle.mcp.archive_server import open_archive_server
from wechat_oracle.mcp.window_server import open_window_server
from wechat_oracle.service.logs import start_logging
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.storage import archive_for_writing

FRIEND = "wxid_friend"


def add_chat(chat_id, name, text="你好", t=1_800_000_000):
    with archive_for_writing(load_settings()) as archive:
        archive.writer().store(Batch(Chat(chat_id, name, t), [Post(t=t, body=text)]))


class Session:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    @property
    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    @property
    def prompts(self):
        return [prompt.name for prompt in self._portal.call(self.client.list_prompts).prompts]

    def prompt(self, name, /, **arguments):
        return self._portal.call(self.client.get_prompt, name, arguments).messages[0].content.text

    def call(self, name, /, **arguments):
        return self._portal.call(self.client.call_tool, name, arguments)

    def text(self, name, /, **arguments):
        result = self.call(name, **arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    def refusal(self, name, /, **arguments):
        result = self.call(name, **arguments)
        assert result.is_error, result.content
        assert result.content[0].text.startswith("tool_error: ")
        return result.content[0].text

    def data(self, name, /, **arguments):
        result = self.call(name, **arguments)
        assert not result.is_error, result.content
        return result.structured_content.get("result", result.structured_content)


class Clients:
    """Each connection lasts until the test ends."""

    def __init__(self, portal, stack):
        self._portal, self._stack = portal, stack

    def connect(self, target, **options):
        return Session(self._portal, self.enter(mcp.Client(target, **options)))

    def archive(self, *groups, write=False, desktop=False, **options):
        """As `mcp serve` would serve it."""
        settings = load_settings()
        start_logging("INFO", settings.data_dir)
        return self.connect(self.enter(open_archive_server(settings, groups, write=write, desktop=desktop)), **options)

    def window(self, **options):
        """As `wechat-mcp` would serve it."""
        return self.connect(self._stack.enter_context(open_window_server(load_settings())), **options)

    def spawn(self, command, args=(), env=None, cwd=None, **options):
        """As a client starts a server: with next to nothing of the environment."""
        env = {"PYTHONPATH": os.environ.get("PYTHONPATH", ""), **(env or {})}
        errors = self._stack.enter_context(open("server.err", "w", encoding="utf-8"))  # noqa: PTH123, SIM115
        parameters = mcp.StdioServerParameters(command=command, args=list(args), env=env, cwd=cwd)
        return self.connect(mcp.stdio_client(parameters, errors), **options)

    def enter(self, manager):
        return self._stack.enter_context(self._portal.wrap_async_context_manager(manager))


@pytest.fixture(name="clients")
def clients_fixture():
    with start_blocking_portal() as portal, ExitStack() as stack:
        yield Clients(portal, stack)
