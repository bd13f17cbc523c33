from typing import Annotated

import typer


def run(plain: Annotated[bool, typer.Option("--plain", help="Log lines on stderr, as without it.")] = False) -> None:
    """Record the groups and answer in them, until Ctrl+C."""
    _serve("run", record=True, answer=True)


def live() -> None:
    """Record the groups from WeFlow, without answering."""
    _serve("live", record=True, answer=False)


def dispatcher() -> None:
    """Answer the messages that a separate `ingest live` records."""
    _serve("dispatcher", record=False, answer=True)


def _serve(name: str, *, record: bool, answer: bool) -> None:
    from wechat_oracle.service.runner import serve
    from wechat_oracle.service.settings import load_settings

    serve(load_settings(), name, record=record, answer=answer)
