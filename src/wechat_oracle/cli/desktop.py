import json
from pathlib import Path
from typing import Annotated

import typer

from wechat_oracle.cli.output import JsonFlag, note, print_json


def check(as_json: JsonFlag = False) -> None:
    """Say which state WeChat is in, and what to do about it. Nothing is clicked or typed."""
    from wechat_oracle.service.sending import open_wechat
    from wechat_oracle.service.settings import load_settings

    state = open_wechat(load_settings()).check(prompt=True)
    if as_json:
        print_json({"state": state.name.lower(), "usable": state.usable, "detail": state.detail, "fix": state.fix})
    else:
        print(state)
    raise typer.Exit(0 if state.usable else 1)


def dump(
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The file to write. Default: stdout.")] = None,
) -> None:
    """Write the window's tree as JSON for a bug report, with names and messages masked."""
    from wechat_oracle.service.sending import open_wechat
    from wechat_oracle.service.settings import load_settings

    tree = json.dumps(open_wechat(load_settings()).dump(), ensure_ascii=False, indent=1)
    if output:
        output.write_text(tree, encoding="utf-8")
        note(f"Wrote {output}. Read it before you share it.")
    else:
        print(tree)
