"""The agent's tools as MCP tools. Each gains a first argument, which says in what group it runs."""

from collections.abc import Awaitable, Callable, Iterable
from typing import NamedTuple

from mcp.types import CallToolResult, ImageContent, Tool, ToolAnnotations

from wechat_oracle.errors import UserError
from wechat_oracle.llm.attachments import Attachment
from wechat_oracle.llm.completion import Function, Json
from wechat_oracle.mcp.server import Arguments, Server, text_result

READS = ToolAnnotations(read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False)
READS_OUTSIDE = READS.model_copy(update={"open_world_hint": True})
REPLACES = ToolAnnotations(read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, idempotent_hint=False, open_world_hint=False)

# A tool that is not listed gets no hints, which clients take for the most dangerous kind.
_ANNOTATIONS = {
    "search_group_messages": READS,
    "get_message_context": READS,
    "view_quoted_chain": READS,
    "expand_forward_bundle": READS,
    "load_image": READS,
    "read_voice": READS,
    "read_group_memory": READS,
    "read_persona_drift": READS,
    "stay_silent": READS,
    "read_image": READS_OUTSIDE,
    "read_forward_child_image": READS_OUTSIDE,
    "read_url": READS_OUTSIDE,
    "update_group_memory": REPLACES,
    "update_persona_drift": REPLACES,
    "schedule_followup": ADDS,
}

Call = Callable[[str, Function], Awaitable[str | list[Attachment]]]


class Key(NamedTuple):
    """The argument that picks the group: its id, or a turn's token."""

    name: str
    description: str


def offer_agent_tools(server: Server, schemas: Iterable[Json], key: Key, call: Call) -> None:
    """`call` gets the key's value and the rest of the request. It refuses by raising UserError."""
    for schema in schemas:
        _offer(server, schema["function"], key, call)


def _offer(server: Server, declared: Json, key: Key, call: Call) -> None:
    name, parameters = declared["name"], declared["parameters"]

    async def handle(arguments: Arguments) -> CallToolResult:
        rest = dict(arguments)
        if not (value := rest.pop(key.name, None)):
            raise UserError(f"{key.name} is missing. {key.description}")
        result = await call(str(value), Function(name, rest))
        if isinstance(result, str):
            return text_result(result)
        return CallToolResult(content=[ImageContent(data=part.base64, mime_type=part.mime_type) for part in result])

    keyed = {
        "properties": {key.name: {"type": "string", "description": key.description}, **parameters["properties"]},
        "required": [key.name, *parameters.get("required", ())],
    }
    hints = _ANNOTATIONS.get(name)
    server.offer(
        Tool(name=name, description=declared["description"], input_schema=parameters | keyed, annotations=hints), handle
    )
