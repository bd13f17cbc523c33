"""Running a server: on stdio, or over HTTP on this machine only."""

import logging
from pathlib import Path

import uvicorn
from loguru import logger

from wechat_oracle.mcp.access import guarded, owners_token
from wechat_oracle.mcp.server import Server
from wechat_oracle.network import LOOPBACK, listen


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
        (server.sse_app(host=LOOPBACK), "sse")
        if transport == "sse"
        else (server.streamable_http_app(host=LOOPBACK), "mcp")
    )
    token = owners_token(state_dir)
    with listen(port) as listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/{path}"
        logger.info("Serving {} to clients that send the bearer token in {}", address, token.source)
        # Without the time limit, a client's open stream would hold up Ctrl+C for ever.
        config = uvicorn.Config(guarded(app, token), log_config=None, access_log=False, timeout_graceful_shutdown=1)
        web = uvicorn.Server(config)
        # The SDK answers an SSE stream twice when the server closes it, which is no news to whoever pressed Ctrl+C.
        logging.getLogger("uvicorn.error").addFilter(lambda _: not web.should_exit)
        await web.serve([listener])


class _IntoOurLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        logger.log(record.levelname, "{}", self.format(record))
