import sys
from contextlib import suppress
from typing import Annotated

import typer


def run(
    plain: Annotated[bool, typer.Option("--plain", help="Log lines on stderr, in place of the terminal UI.")] = False,
) -> None:
    """Record the groups and answer in them, until you quit. With no settings yet, it begins with `setup`."""
    from wechat_oracle.cli.setup import setup
    from wechat_oracle.errors import UserError
    from wechat_oracle.service.settings import load_settings

    on_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if not (settings := load_settings()).bot_name:
        if on_terminal:
            setup()
            if not typer.confirm("\nStart now?", default=True):
                return
        elif settings.source == "weflow" and not settings.weflow_token:
            raise UserError("WO_WEFLOW_TOKEN and WO_BOT_NAME are not set. Run `wechat-oracle setup` first.")
    _serve("run", record=True, answer=True, with_ui=on_terminal and not plain)


def live() -> None:
    """Record the groups from WeFlow, without answering."""
    _serve("live", record=True, answer=False)


def dispatcher() -> None:
    """Answer the messages that a separate `ingest live` records."""
    _serve("dispatcher", record=False, answer=True)


def _serve(name: str, *, record: bool, answer: bool, with_ui: bool = False) -> None:
    import asyncio

    from wechat_oracle.service.runner import open_runner
    from wechat_oracle.service.settings import load_settings

    with open_runner(load_settings(), name, record=record, answer=answer) as runner, suppress(KeyboardInterrupt):
        if with_ui:
            from wechat_oracle.tui.app import run_with_ui

            run_with_ui(runner)
        else:
            asyncio.run(runner.run())
