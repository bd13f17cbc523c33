"""Carrying a tool call from `openclaw mcp-serve` to the running turn that its token names.

The turn runs the tool itself, so its group, permissions, limits and evidence are those of a native turn.
"""

import asyncio
import re
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress

import msgspec

from wechat_oracle.archive.tokens import TurnTokens
from wechat_oracle.errors import UserError
from wechat_oracle.llm.attachments import Attachment
from wechat_oracle.llm.completion import Function

HOST = "127.0.0.1"
ANY_TOKEN = re.compile("turn_[0-9a-f]{24}")
LONGEST_CALL = 4_000_000  # bytes

Result = str | list[Attachment]


class _Call(msgspec.Struct):
    token: str
    function: Function


@asynccontextmanager
async def taking_calls(
    tokens: TurnTokens, seconds: float, run: Callable[[Function], Awaitable[Result]]
) -> AsyncIterator[str]:
    """Gives a token that is good until the block ends. Calls run one at a time, and a fault in one ends the block."""
    token = f"turn_{secrets.token_hex(12)}"
    callers: asyncio.Queue[tuple[Function, asyncio.StreamWriter]] = asyncio.Queue()
    connections: list[asyncio.StreamWriter] = []

    async def admit(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connections.append(writer)
        with suppress(ValueError, OSError):
            call = msgspec.json.decode(await reader.readline(), type=_Call)
            if secrets.compare_digest(call.token.encode(), token.encode()):
                callers.put_nowait((call.function, writer))
                return
        writer.close()

    async def serve() -> None:
        while True:
            function, writer = await callers.get()
            writer.write(msgspec.json.encode(await run(function)))
            writer.close()

    server = await asyncio.start_server(admit, HOST, 0, limit=LONGEST_CALL)
    try:
        await asyncio.to_thread(tokens.issue, token, server.sockets[0].getsockname()[1], seconds)
        async with asyncio.TaskGroup() as tasks:
            serving = tasks.create_task(serve())
            yield token
            serving.cancel()
    except ExceptionGroup as faults:
        raise faults.exceptions[0] from faults.exceptions[0].__cause__
    finally:
        server.close()
        for connection in connections:
            connection.close()
        await asyncio.to_thread(tokens.revoke, token)


async def relay(tokens: TurnTokens, token: str, function: Function) -> Result:
    if port := await asyncio.to_thread(tokens.port_of, token):
        with suppress(ValueError, OSError):
            reader, writer = await asyncio.open_connection(HOST, port)
            with closing(writer):
                writer.write(msgspec.json.encode(_Call(token, function)) + b"\n")
                result: Result = msgspec.json.decode(await reader.read(), type=Result)
                return result
    raise UserError("The turn_token is wrong or has expired. Copy it exactly from this turn's instructions.")
