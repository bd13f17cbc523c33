import sys
from typing import TYPE_CHECKING

import typer

from wechat_oracle.cli.output import JsonFlag, note, print_json

if TYPE_CHECKING:
    from wechat_oracle.service.checks.check import Check

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


def doctor(as_json: JsonFlag = False) -> None:
    """Check every part, and say how to fix what fails. Each model that is set up gets one small call."""
    import asyncio

    from wechat_oracle.service.checks.everything import check_everything
    from wechat_oracle.service.logs import start_logging

    async def report() -> list[str]:
        statuses: list[str] = []
        async for check in check_everything():
            statuses.append(check.status)
            if as_json:
                print_json(check._asdict())
            else:
                show(check)
        return statuses

    start_logging("ERROR")
    statuses = asyncio.run(report())
    if not as_json:
        note(f"\n{statuses.count('ok')} ok, {statuses.count('warn')} to note, {statuses.count('fail')} failed.")
    if "fail" in statuses:
        raise typer.Exit(1)


def show(check: Check) -> None:
    from wechat_oracle.chat.wording import one_line

    status = typer.style(f"{check.status:4}", fg=_COLOURS[check.status], bold=True)
    typer.echo(folded(one_line(check.detail), f"{status}  {check.check:9} ", indent=16))
    if check.fix:
        typer.echo(folded(one_line(check.fix), typer.style("Fix: ".rjust(16), bold=True), indent=16))


def folded(text: str, lead: str = "", indent: int = 0) -> str:
    """On a terminal, lines break between words and hang under the first. `lead` fills the first line's indent."""
    if not sys.stdout.isatty():
        return lead + text
    from rich.console import Console
    from rich.text import Text

    lines = Text(text).wrap(console := Console(), max(console.width - indent - 1, 20))
    return lead + f"\n{' ' * indent}".join(line.plain.rstrip() for line in lines)
