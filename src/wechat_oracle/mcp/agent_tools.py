"""The agent's tools as MCP tools. Each gains a first argument, which says in what group it runs."""

import json
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from mcp.types import CallToolResult, ImageContent, Tool

from wechat_oracle.agent.toolset import ToolFunction, declared, schema
from wechat_oracle.errors import UserError
from wechat_oracle.llm.attachments import Attachment
from wechat_oracle.llm.completion import Function, Json
from wechat_oracle.mcp.server import Arguments, Server, hints, text_result

Call = Callable[[str, Function], Awaitable[str | list[Attachment]]]


class Key(NamedTuple):
    """The argument that picks the group: its id, or a turn's token."""

    name: str
    description: str


def offer_agent_tools(server: Server, functions: Iterable[ToolFunction], key: Key, call: Call) -> None:
    """`call` gets the key's value and the rest of the request. It refuses by raising UserError."""
    for function in functions:
        _offer(server, function, key, call)


def _offer(server: Server, function: ToolFunction, key: Key, call: Call) -> None:
    tool, parameters = declared(function), schema(function)["function"]["parameters"]
    properties = parameters["properties"]

    async def handle(arguments: Arguments) -> CallToolResult:
        rest = {name: _meant(value, properties.get(name, {})) for name, value in arguments.items()}
        if not (value := rest.pop(key.name, None)):
            raise UserError(f"{key.name} is missing. {key.description}")
        result = await call(str(value), Function(tool.name, rest))
        if isinstance(result, str):
            return text_result(result)
        return CallToolResult(content=[ImageContent(data=part.base64, mime_type=part.mime_type) for part in result])

    keyed = {
        "properties": {key.name: {"type": "string", "description": key.description}, **properties},
        "required": [key.name, *parameters.get("required", ())],
    }
    annotations = hints(read_only=tool.read_only, goes_online=tool.goes_online)
    server.offer(
        Tool(name=tool.name, description=tool.description, input_schema=parameters | keyed, annotations=annotations),
        handle,
    )


def _meant(value: object, about: Json) -> object:
    """Claude Desktop sends a list as JSON text."""
    if about.get("type") == "array" and isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
