"""The `wechat-mcp` command."""

import os
from pathlib import Path
from typing import Annotated

import typer

from wechat_oracle.cli.launch import launch
from wechat_oracle.cli.mcp import PortOption, TransportOption
from wechat_oracle.cli.output import note
from wechat_oracle.errors import UserError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.command(context_settings={"help_option_names": ["-h", "--help"]})
def serve(
    transport: TransportOption = "stdio",
    port: PortOption = 8000,
    debug: Annotated[bool, typer.Option("--mcp-debug", help="Also log what the protocol layer does.")] = False,
) -> None:
    """Let an MCP client read chats, reply, add contacts and publish Moments in desktop WeChat."""
    import asyncio

    from wechat_oracle.desktop.folder import state_folder
    from wechat_oracle.mcp import transports
    from wechat_oracle.mcp.window_server import open_window_server
    from wechat_oracle.service.logs import keep_log, start_logging
    from wechat_oracle.service.settings import Settings, load_settings

    try:
        settings = load_settings()
    except UserError as error:  # a client may start this in any folder, and the .env there may be another program's
        note(f"{error} Until then the defaults apply.")
        settings = Settings.model_construct()
    start_logging("DEBUG" if debug else "INFO")
    keep_log(
        Path(os.environ.get("WECHAT_MCP_LOG_DIR") or state_folder(settings.state_dir)).expanduser() / "wechat_mcp.log"
    )
    with open_window_server(settings) as server:
        asyncio.run(transports.serve(server, transport, port, settings.state_dir, debug=debug))


def main() -> None:
    launch(app, "wechat-mcp")
