import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from wechat_oracle.cli.output import note

TransportOption = Annotated[
    Literal["stdio", "streamable-http", "sse"],
    typer.Option(
        help="HTTP listens on this machine only, and needs the token in WECHAT_MCP_TOKEN or the one it makes."
    ),
]
PortOption = Annotated[int, typer.Option(min=0, max=65535, help="For HTTP. 0 is any free port.")]
GroupsOption = Annotated[
    list[str] | None,
    typer.Option("--group", help="Serve only this group or private chat. Repeatable. Default: every group."),
]
WriteFlag = Annotated[bool, typer.Option("--write", help="Allow editing the bot's memory, and sending with --desktop.")]
DesktopFlag = Annotated[bool, typer.Option("--desktop", help="Add the tools that work desktop WeChat.")]
ClientName = Literal["claude-desktop", "claude-code", "cursor", "vscode", "codex", "openclaw", "other"]


def serve(
    transport: TransportOption = "stdio",
    groups: GroupsOption = None,
    write: WriteFlag = False,
    desktop: DesktopFlag = False,
    port: PortOption = 8000,
    folder: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="Work in this folder, where .env is.")
    ] = None,
) -> None:
    """Serve the archive to an MCP client. It is read-only unless you say otherwise."""
    import asyncio

    from wechat_oracle.mcp import transports
    from wechat_oracle.mcp.archive_server import open_archive_server
    from wechat_oracle.service.logs import start_logging
    from wechat_oracle.service.settings import load_settings

    if folder:
        os.chdir(folder)
    settings = load_settings()
    start_logging(settings.log_level)

    async def serving() -> None:
        async with open_archive_server(settings, groups or (), write=write, desktop=desktop) as server:
            start_logging(settings.log_level, settings.data_dir)  # only now, or a wrong folder would gain a `data`
            await transports.serve(server, transport, port, settings.state_dir)

    asyncio.run(serving())


def config(
    client: Annotated[ClientName, typer.Argument(metavar="CLIENT", help="The program that will use the archive.")],
    groups: GroupsOption = None,
    write: WriteFlag = False,
    desktop: DesktopFlag = False,
) -> None:
    """Print the entry that makes a client start `mcp serve` with these options."""
    from wechat_oracle.mcp.clients import CLIENTS
    from wechat_oracle.mcp.served import Served
    from wechat_oracle.service.installation import launch_entry
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    settings, options = load_settings(), ["--folder", str(Path.cwd()), *["--write"] * write, *["--desktop"] * desktop]
    if groups:
        with archive_for_reading(settings) as archive:
            options += [part for chat in Served(archive, groups).named for part in ("--group", chat)]
    elif not settings.archive_path.is_file():
        note(f"There is no archive at {settings.archive_path.absolute()} yet. The server will need one.")
    print(CLIENTS[client].entry(launch_entry("mcp", "serve", *options)))
    note(f"Merge this into {CLIENTS[client].place}, then restart the client.")
