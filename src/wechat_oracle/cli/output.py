"""Results go to stdout; everything else to stderr."""

import json
import sys
from typing import Annotated

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]


def print_json(value: object) -> None:
    # Some readers also end a line at these three.
    line_ends = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    print(json.dumps(value, ensure_ascii=False).translate(line_ends), flush=True)


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def complain(text: str) -> None:
    note(f"Error: {' '.join(text.splitlines())}")
