"""Running a server: on stdio, or over HTTP on this machine only."""

import logging
import socket
from pathlib import Path

import uvicorn
from loguru import logger

from wechat_oracle.errors import UserError
from wechat_oracle.mcp.access import guarded, owners_token
from wechat_oracle.mcp.server import Server

HOST = "127.0.0.1"


async def serve(
    server: Server, transport: str = "stdio", port: int = 0, state_dir: Path | None = None, *, debug: bool = False
) -> None:
    """Until the client leaves (stdio) or the process is interrupted. `debug` logs what the SDK does."""
    level = logging.DEBUG if debug else logging.WARNING
    logging.basicConfig(level=level, format="%(name)s: %(message)s", handlers=[_IntoOurLog()], force=True)
    if transport == "stdio":
        await server.run_stdio_async()
        return
    # Given a loopback host, the SDK refuses a foreign Host or Origin.
    app, path = (
        (server.sse_app(host=HOST), "sse") if transport == "sse" else (server.streamable_http_app(host=HOST), "mcp")
    )
    token = owners_token(state_dir)
    with _listen(port) as listener:
        address = f"http://{HOST}:{listener.getsockname()[1]}/{path}"
        logger.info("Serving {} to clients that send the bearer token in {}", address, token.source)
        # Without the time limit, a client's open stream would hold up Ctrl+C for ever.
        config = uvicorn.Config(guarded(app, token), log_config=None, access_log=False, timeout_graceful_shutdown=1)
        web = uvicorn.Server(config)
        # The SDK answers an SSE stream twice when the server closes it, which is no news to whoever pressed Ctrl+C.
        logging.getLogger("uvicorn.error").addFilter(lambda _: not web.should_exit)
        await web.serve([listener])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise UserError(f"Cannot listen on port {port}, which may be in use. Choose another with --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or each reply waits 40 ms for an ACK
    return listener


class _IntoOurLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        logger.log(record.levelname, "{}", self.format(record))
