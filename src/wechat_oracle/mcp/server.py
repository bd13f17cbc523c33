"""What every MCP server of ours does: it audits each call, and it can offer a tool that is declared elsewhere."""

import time
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from loguru import logger
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import CallToolResult, InputRequiredResult, TextContent, Tool, ToolAnnotations

from wechat_oracle import journal
from wechat_oracle.agent.toolset import ERROR
from wechat_oracle.chat.wording import shorten
from wechat_oracle.errors import UserError

LONGEST_AUDITED = 100  # characters of an argument
LONGEST_ERROR = 600  # it may repeat an argument

Arguments = dict[str, Any]
Handler = Callable[[Arguments], Awaitable[CallToolResult]]


class Server(MCPServer[None]):
    def __init__(self, name: str, instructions: str | None = None) -> None:
        super().__init__(name, instructions=instructions, version=version("wechat-oracle"), log_level=None)
        self._offered: dict[str, tuple[Tool, Handler]] = {}

    def offer(self, tool: Tool, handler: Handler) -> None:
        """Serve a tool whose handler checks its own arguments."""
        self._offered[tool.name] = tool, handler

    async def list_tools(self) -> list[Tool]:
        return [*(tool for tool, _ in self._offered.values()), *await super().list_tools()]

    async def call_tool(
        self, name: str, arguments: Arguments, context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        started, result = time.perf_counter(), text_result(f"{ERROR} cancelled")
        try:
            result = await self._run(name, arguments, context)
        except Exception as error:
            result = text_result(f"{ERROR} {explained(error)}")
        finally:
            _audit(name, arguments, result, time.perf_counter() - started)
        return result

    async def _run(self, name: str, arguments: Arguments, context: Context[None, Any] | None) -> CallToolResult:
        if name in self._offered:
            return await self._offered[name][1](arguments)
        # The SDK would drop a misspelt argument, and with it the restriction that it was meant to set.
        for tool in await super().list_tools():
            if tool.name == name and (unknown := arguments.keys() - tool.input_schema["properties"].keys()):
                raise UserError(f"{name} has no argument '{min(unknown)[:40]}'. Nothing was done.")
        result = await super().call_tool(name, arguments, context)
        assert isinstance(result, CallToolResult)  # no tool of ours asks the client for input
        return result


def hints(*, read_only: bool, goes_online: bool) -> ToolAnnotations:
    """Every write counts as destructive: it replaces a document, or shows other people what cannot be taken back."""
    return ToolAnnotations(
        read_only_hint=read_only, destructive_hint=not read_only, idempotent_hint=read_only, open_world_hint=goes_online
    )


def text_result(text: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=text)], is_error=text.startswith(ERROR))


def explained(error: BaseException) -> str:
    if isinstance(error, UnexpectedToolError) and error.__cause__:
        return explained(error.__cause__)
    if isinstance(error, UserError | ToolError):
        return shorten(str(error), LONGEST_ERROR)
    logger.opt(exception=error).error("A tool failed")
    return "The server failed. Its log has the details."


def _audit(name: str, arguments: Arguments, result: CallToolResult, seconds: float) -> None:
    """What was asked and how it ended. What a tool returned is chat text, and stays out of the log."""
    texts = [block.text for block in result.content if isinstance(block, TextContent)]
    error = texts[0] if result.is_error else _reported_error(result.structured_content)
    journal.record(
        "mcp.log",
        "call",
        tool=name[:LONGEST_AUDITED],
        arguments={key[:LONGEST_AUDITED]: _audited(key, value) for key, value in arguments.items()},
        ok=error is None,
        error=error,
        characters=sum(map(len, texts)),
        ms=round(seconds * 1000, 1),
    )


def _reported_error(content: Any) -> str | None:
    """The tools of `wechat-mcp` fail with an ordinary result: an object with `error`, or a list of one."""
    first, *_ = (content or {}).get("result") or [content or {}]
    error: str | None = first.get("error")
    return error


def _audited(name: str, value: object) -> object:
    size = len(str(value))
    return f"({size} characters)" if size > LONGEST_AUDITED or "token" in name else value
