import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from wechat_oracle.service.demo import Demo

FAREWELLS = ("exit", "quit", "/exit", "/quit", "退出")


def demo(web: Annotated[bool, typer.Option("--web", help="Only open the viewer on the chat.")] = False) -> None:
    """Try the bot on an invented group chat, with no WeChat and no key."""
    import asyncio
    from contextlib import AsyncExitStack

    from wechat_oracle.cli.web import present
    from wechat_oracle.service.demo import BOT_NAME, open_demo
    from wechat_oracle.service.logs import start_logging
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.web.server import Viewer

    settings = load_settings()
    start_logging("WARNING")
    stack = AsyncExitStack()
    with asyncio.Runner() as runner:
        chat = runner.run(stack.enter_async_context(open_demo(settings, lambda text: _show(BOT_NAME, text))))
        try:
            at_terminal = sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()
            viewer = stack.enter_context(Viewer(chat.settings, chat.archive)) if web or at_terminal else None
            if viewer and web:
                present(viewer)
                return
            _introduce(chat, settings.llm_model)
            print(f"To read the chat in your browser, {f'open {viewer.link}' if viewer else 'add --web.'}")
            for line in _typed() if at_terminal else _scripted():
                if not runner.run(chat.say(line)):
                    typer.secho(f"(Recorded, with no reply. Ask with @{BOT_NAME}, or try /help.)", dim=True)
        except EOFError, KeyboardInterrupt:
            print()
        finally:
            runner.run(stack.aclose())


def _introduce(chat: Demo, model: str) -> None:
    from wechat_oracle.service.agents import HOW_TO_ADD_A_KEY

    print(
        f"Loaded {chat.group.name}, an invented group with {chat.group.messages} messages. Your own data is untouched."
    )
    if chat.has_model:
        print(f"Questions go to {model}, on your key.")
    else:
        print(f"With no model key, a mention gets the best-matching messages instead of an answer.\n{HOW_TO_ADD_A_KEY}")


def _typed() -> Iterator[str]:
    from wechat_oracle.service.demo import GUEST_NAME, SCRIPT

    with suppress(ImportError):
        import readline  # noqa: F401  (lets Backspace erase a whole Chinese character)
    print(f"\nYou are {GUEST_NAME}. Type `exit` to leave. Try:", *SCRIPT, sep="\n  ")
    while (line := input(f"\n{GUEST_NAME}> ").encode(errors="replace").decode().strip()) not in FAREWELLS:
        if line:
            yield line


def _scripted() -> Iterator[str]:
    from wechat_oracle.service.demo import GUEST_NAME, SCRIPT

    for line in SCRIPT:
        print(f"\n{GUEST_NAME}> {line}")
        yield line


def _show(name: str, text: str) -> None:
    typer.echo(typer.style(f"{name}> ", fg="green", bold=True) + text.replace("\n", "\n  "))
