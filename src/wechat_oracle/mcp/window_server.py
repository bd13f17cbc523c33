"""The server of `wechat-mcp`. It needs no settings and no archive, and uses them if they are there."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from loguru import logger

from wechat_oracle.errors import UserError
from wechat_oracle.mcp.reach import Reach
from wechat_oracle.mcp.server import Server
from wechat_oracle.mcp.window_tools import WindowTools
from wechat_oracle.service.sending import open_wechat
from wechat_oracle.service.settings import Settings
from wechat_oracle.service.storage import archive_for_reading


@contextmanager
def open_window_server(settings: Settings) -> Iterator[Server]:
    with ExitStack() as stack:
        try:
            archive = stack.enter_context(archive_for_reading(settings))
        except UserError as error:
            archive = None
            logger.debug("Senders will not be named from an archive. {}", error)
        server = Server("WeChat Helper MCP Server")
        WindowTools(open_wechat(settings), Reach(archive)).add_to(server)
        yield server
