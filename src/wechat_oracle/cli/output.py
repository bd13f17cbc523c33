"""Results go to stdout; everything else to stderr."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]


def print_json(value: object) -> None:
    # Some readers also end a line at these three.
    line_ends = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    print(json.dumps(value, ensure_ascii=False).translate(line_ends), flush=True)


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def progress_display(title: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """A bar on the terminal, or a count when the total is unknown. Call what it gives with the amount done."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task(escape(title), total=total)
        yield lambda done: progress.update(
            bar, completed=done, description=None if total else escape(f"{title} {done:,}")
        )


def complain(text: str) -> None:
    note(f"Error: {' '.join(text.splitlines())}")
