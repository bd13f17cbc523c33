"""Results go to stdout; everything else to stderr."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]


def print_json(value: object) -> None:
    # Some readers also end a line at these three.
    line_ends = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    print(json.dumps(value, ensure_ascii=False).translate(line_ends), flush=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: int) -> None:
    """Columns that line up with Chinese text in them. Those after the first few hold figures."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(name, justify="left" if at < text_columns else "right") for at, name in enumerate(headings))
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    Console(width=1000).print(table)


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
