"""The options that narrow down messages."""

from typing import Annotated

import typer

Sender = Annotated[str | None, typer.Option("--from", help="A name the sender has had, part of one, or an id.")]
Since = Annotated[str | None, typer.Option("--since", help="From this date or period, such as 2026-05 or 上周.")]
Until = Annotated[str | None, typer.Option("--until", help="Up to the end of this date or period.")]
Types = Annotated[list[str] | None, typer.Option("--type", help="Such as link, file or image. Repeatable.")]
