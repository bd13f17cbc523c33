"""The server of `openclaw mcp-serve`. It holds nothing itself: each call goes to the turn that its token names."""

import json
from typing import Any

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, InputRequiredResult

from wechat_oracle.agent.openclaw.policy import SERVER
from wechat_oracle.agent.openclaw.relay import ANY_TOKEN, Result, relay
from wechat_oracle.agent.openclaw.runtime import EVERY_TOOL
from wechat_oracle.archive.tokens import TurnTokens
from wechat_oracle.llm.completion import Function
from wechat_oracle.mcp.agent_tools import Key, offer_agent_tools
from wechat_oracle.mcp.server import Arguments, Server
from wechat_oracle.service.settings import Settings
from wechat_oracle.service.storage import archive_for_reading

TOKEN = Key("turn_token", "本轮的 turn_token")


class _Discreet(Server):
    """A model may put its token in any argument, and arguments go on to logs and to the group's memory."""

    async def call_tool(
        self, name: str, arguments: Arguments, context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        scrubbed = json.loads(ANY_TOKEN.sub("", json.dumps(arguments)))
        return await super().call_tool(name, scrubbed | {TOKEN.name: arguments.get(TOKEN.name)}, context)


def turn_server(settings: Settings) -> Server:
    async def call(token: str, function: Function) -> Result:
        with archive_for_reading(settings) as archive:
            return await relay(TurnTokens(archive.db), token.strip(), function)

    server = _Discreet(SERVER)
    offer_agent_tools(server, EVERY_TOOL, TOKEN, call)
    return server
