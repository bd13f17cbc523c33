import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from wechat_oracle.cli.output import note

if TYPE_CHECKING:
    from wechat_oracle.web.server import Viewer


def web(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1. 0 is any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the link in your browser, when run from a terminal.")] = True,
) -> None:
    """Read, search and chart the archive in your browser."""
    from wechat_oracle.service.logs import start_logging
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading
    from wechat_oracle.web.server import Viewer

    settings = load_settings()
    with archive_for_reading(settings) as archive, Viewer(settings, archive, port) as viewer:
        start_logging(settings.log_level, settings.data_dir)
        present(viewer, browser=browser)


def present(viewer: Viewer, *, browser: bool = True) -> None:
    """Give the link, and stay until Ctrl+C."""
    with suppress(KeyboardInterrupt):
        print(viewer.link, flush=True)
        note("The link opens the whole archive, on this computer only, until you press Ctrl+C. Keep it to yourself.")
        if browser and sys.stdout.isatty():
            typer.launch(viewer.link)
        viewer.wait()
