"""`openclaw mcp-test`: starting the server as OpenClaw does, and calling it as a turn's model would."""

from collections.abc import Callable

from mcp import Client, MCPError, StdioServerParameters

from wechat_oracle.agent.openclaw.guard import APPLY_CONFIG
from wechat_oracle.agent.openclaw.relay import taking_calls
from wechat_oracle.archive.tokens import TurnTokens
from wechat_oracle.errors import UserError
from wechat_oracle.llm.completion import Function, Json
from wechat_oracle.mcp.openclaw import TOKEN

PATIENCE_SECONDS = 60
SEARCH = "search_group_messages"


async def try_server(entry: Json, tokens: TurnTokens, report: Callable[[str], None]) -> None:
    async def turn(_: Function) -> str:
        return "no matches"

    try:
        server = StdioServerParameters.model_validate(entry)
        async with Client(server, mode="legacy", read_timeout_seconds=PATIENCE_SECONDS) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            async with taking_calls(tokens, PATIENCE_SECONDS, turn) as token:
                during = await client.call_tool(SEARCH, {TOKEN.name: token})
            after = await client.call_tool(SEARCH, {TOKEN.name: token})
    except* (MCPError, OSError, ValueError) as faults:
        raise UserError(f"The server `{entry.get('command')}` did not start, or stopped. {APPLY_CONFIG}") from faults
    report(f"The server starts, with {len(names)} tools: {', '.join(names)}")
    if during.is_error:
        raise UserError(f"A call did not reach its turn, so the server works on another archive. {APPLY_CONFIG}")
    report("A call with a turn's token reaches that turn.")
    if not after.is_error:
        raise UserError(f"A call with an expired token was not refused, so this is some other server. {APPLY_CONFIG}")
    report("A call with an expired token is refused.")
