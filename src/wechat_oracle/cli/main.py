"""The `wechat-oracle` command."""

from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from wechat_oracle.cli import (
    ask,
    backfill,
    backup,
    demo,
    desktop,
    doctor,
    export,
    forget,
    groups,
    history,
    maintain,
    mcp,
    memory,
    openclaw,
    rehearse,
    runs,
    search,
    serve,
    setup,
    stats,
    status,
    summary,
    usage,
    verify,
    web,
    weflow,
    why,
    worker,
)
from wechat_oracle.cli.launch import launch

app = typer.Typer(
    help="Keep, search and talk to a WeChat group's history.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("wechat-oracle"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None: ...


def _add(commands: Sequence[Callable[..., None]], to: typer.Typer = app) -> None:
    for command in commands:
        name = command.__name__.removesuffix("_").replace("_", "-")
        to.command(name, short_help=(command.__doc__ or "").partition(". ")[0].removesuffix(".") + ".")(command)


def _family(name: str, about: str, *commands: Callable[..., None]) -> None:
    family = typer.Typer(help=about, no_args_is_help=True)
    _add(commands, family)
    app.add_typer(family, name=name)


_add([demo.demo, setup.setup, doctor.doctor, serve.run, web.web, search.search, summary.summary, stats.stats])
_add([status.status, usage.usage, why.why, rehearse.rehearse, export.export, backup.backup, forget.forget])
_add([serve.dispatcher, maintain.init_db, maintain.reindex])
_family("ingest", "Bring messages into the archive.", backfill.backfill, serve.live, history.history)
_family("groups", "Decide how the bot behaves in each group.", groups.list_, groups.set_)
_family(
    "agent",
    "Use the agent from the terminal.",
    *(ask.ask, memory.show, memory.history, memory.revert, memory.wipe, memory.lurk, runs.show_runs),
)
_family("mcp", "Serve the archive to MCP clients.", mcp.serve, mcp.config)
_family("desktop", "Look at desktop WeChat's window.", desktop.check, desktop.dump)
_family("openclaw", "Run the agent in OpenClaw.", openclaw.config, openclaw.ping, openclaw.mcp_test, openclaw.mcp_serve)
_family("weflow", "Look at what WeFlow offers.", weflow.sessions, weflow.find)
_family("worker", "Run background work on its own.", worker.mm)
_family("verify", "Check the path to WeChat and back.", verify.roundtrip)


def main() -> None:
    launch(app, "wechat-oracle")
