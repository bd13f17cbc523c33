"""What both commands do before and after their work."""

import io
import os
import sys

import typer

from wechat_oracle.cli.output import complain
from wechat_oracle.errors import UserError


def launch(app: typer.Typer, name: str) -> None:
    os.umask(0o077)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # on Chinese Windows a pipe is GBK, which has no emoji
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name=name)
    except UserError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(f"Cannot use {error.filename or 'a file'}: {error.strerror or error}. Check the path and the disk.")
        sys.exit(1)
