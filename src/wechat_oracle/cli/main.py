"""The `wechat-oracle` command."""

import io
import os
import sys

import typer

from wechat_oracle.cli import (
    ask,
    backfill,
    backup,
    demo,
    export,
    forget,
    history,
    maintain,
    search,
    serve,
    status,
    weflow,
    worker,
)
from wechat_oracle.cli.output import complain
from wechat_oracle.errors import UserError

app = typer.Typer(
    help="Keep, search and talk to a WeChat group's history.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
ingest = typer.Typer(help="Bring messages into the archive.", no_args_is_help=True)
workers = typer.Typer(help="Run background work on its own.", no_args_is_help=True)
weflow_commands = typer.Typer(help="Look at what WeFlow offers.", no_args_is_help=True)
agent = typer.Typer(help="Use the agent from the terminal.", no_args_is_help=True)

app.command()(demo.demo)
app.command()(serve.run)
app.command()(search.search)
app.command()(export.export)
app.command()(status.status)
app.command()(serve.dispatcher)
app.command()(backup.backup)
app.command()(forget.forget)
app.command()(maintain.init_db)
app.command()(maintain.reindex)
app.add_typer(ingest, name="ingest")
ingest.command()(backfill.backfill)
ingest.command()(serve.live)
ingest.command()(history.history)
app.add_typer(agent, name="agent")
agent.command()(ask.ask)
app.add_typer(workers, name="worker")
workers.command()(worker.mm)
app.add_typer(weflow_commands, name="weflow")
weflow_commands.command()(weflow.sessions)
weflow_commands.command()(weflow.find)


def main() -> None:
    os.umask(0o077)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # on Chinese Windows a pipe is GBK, which has no emoji
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="wechat-oracle")
    except UserError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(f"Cannot use {error.filename or 'a file'}: {error.strerror or error}. Check the path and the disk.")
        sys.exit(1)
