"""Writes the reference pages from the code. A test fails when they are stale."""

from collections.abc import Iterator
from inspect import Parameter
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import SecretStr
from typer.main import get_command

from wechat_oracle.agent.memory.tools import MEMORY_TOOLS
from wechat_oracle.agent.tools import ARCHIVE_TOOLS
from wechat_oracle.agent.tools.conduct import Conduct
from wechat_oracle.agent.toolset import declared
from wechat_oracle.chat.wording import one_line
from wechat_oracle.cli.main import app
from wechat_oracle.service.settings import Settings

DOCS = Path(__file__).resolve().parent.parent / "docs"


def commands_page() -> str:
    opening = """# Commands

Run each as `wechat-oracle COMMAND`, or as `scripts/run COMMAND` in a clone. Results go to stdout, and progress and logs
to stderr. The exit status is 0 when done, 1 when failed or partly failed, and 2 for wrong usage. `--json` prints JSON
Lines in UTF-8. A group is given by its id or by a name that fits only one.
"""
    return "\n".join([opening, *_sections(get_command(app), [])])


def settings_page() -> str:
    opening = """# Settings

Settings come from the environment, then from `.env` in the working folder, which must be UTF-8. An empty value means
the default. Write a Windows path without double quotes.
"""
    return "\n".join([opening, *map(_topic, Settings.__bases__[:-1])])


def tools_page() -> str:
    opening = """# Tools

These are the agent's tools, with the descriptions that a model reads. [The agent](agent.md) says which turns get
which. [`mcp serve`](mcp.md) offers all but the last two, with a leading `group_id`, and some of its own. A `?` marks
an optional parameter.

| Tool | Parameters | Description | Writes |
|---|---|---|---|
"""
    tools = map(declared, [*ARCHIVE_TOOLS, *MEMORY_TOOLS, Conduct.stay_silent, Conduct.schedule_followup])
    rows = (
        [
            f"`{tool.name}`",
            ", ".join(map(_parameter, tool.parameters)),
            one_line(tool.description),
            "Yes" * (not tool.read_only),
        ]
        for tool in tools
    )
    return opening + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _parameter(parameter: Parameter) -> str:
    if parameter.default is parameter.empty:
        return f"`{parameter.name}`"
    return f"`{parameter.name}?`" if parameter.default in (None, "") else f"`{parameter.name}={parameter.default}`"


def _topic(topic: Any) -> str:
    rows = (
        f"| `WO_{name.upper()}` | {_shown(f.default)} | {f.description} |\n" for name, f in topic.model_fields.items()
    )
    return "".join([f"## {topic.__doc__}\n\n| Setting | Default | Meaning |\n|---|---|---|\n", *rows])


def _sections(command: Any, words: list[str]) -> Iterator[str]:
    if hasattr(command, "commands"):
        for name, inner in command.commands.items():
            yield from _sections(inner, [*words, name])
        return
    rows = [f"| `{_spelling(each)}` | {each.help} |\n" for each in command.params]
    table = "".join(["\n| Argument | Meaning |\n|---|---|\n", *rows]) if rows else ""
    yield f"## `{' '.join(words)}`\n\n{command.help}\n{table}"


def _spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        name = parameter.name.upper() + "..." * (parameter.nargs == -1)
        return name if parameter.required else f"[{name}]"
    annotation = parameter.type_descriptor.annotation
    choices = "\\|".join(get_args(annotation)) if get_origin(annotation) is Literal else ""
    return ", ".join(parameter.opts) + ("" if parameter.is_flag else f" {choices or 'VALUE'}")


def _shown(default: object) -> str:
    text = ",".join(default) if isinstance(default, list) else "" if isinstance(default, SecretStr | None) else default
    return f"`{text}`" if text != "" else ""


PAGES = {DOCS / "commands.md": commands_page, DOCS / "settings.md": settings_page, DOCS / "tools.md": tools_page}

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text(page(), encoding="utf-8", newline="\n")
