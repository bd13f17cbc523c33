"""Seconds for each command, slash command, agent tool and terminal search in an archive's largest group, as JSON.

No model is set. Commands start cold. The others run in one process, and the slower of two later calls counts.
"""

import argparse
import asyncio
import json
import os
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import timed
from search_speed import draw_queries

import wechat_oracle
from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.agent.tools import ARCHIVE_TOOLS
from wechat_oracle.agent.tools.desk import Desk
from wechat_oracle.agent.toolset import ERROR, Toolset
from wechat_oracle.bot.commands import COMMANDS
from wechat_oracle.bot.commands.command import Room
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.wording import Wording
from wechat_oracle.llm.completion import Function

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from terminal import opened


async def warm(action: Callable[[], Awaitable[object]]) -> float:
    times = []
    for _ in range(3):
        began = time.perf_counter()
        await action()
        times.append(time.perf_counter() - began)
    return max(times[1:])


async def measure(data: Path) -> dict[str, dict[str, float]]:
    with wechat_oracle.open_archive(data / "wechat-oracle.db") as archive:
        group = max(archive.groups.all(), key=lambda known: known.messages)
        (word, *_), (sentence, *_) = draw_queries(archive, group)
        said = archive.search(sentence, group=group.id)[0].message
        month, member, wording = time.strftime("%Y-%m", time.gmtime(said.t)), said.member.id, Wording(archive.zone)
        here = ["--group", group.id]
        commands = {
            "status": ["status"],
            "groups list": ["groups", "list"],
            "search, a word": ["search", *here, word],
            "search, a sentence": ["search", *here, sentence],
            "search, a word in every group": ["search", word],
            "search, a sentence in every group": ["search", sentence],
            "search --exact": ["search", "--exact", word],
            "search --type link": ["search", "--type", "link"],
            "search --from": ["search", *here, "--from", member],
            "stats": ["stats", group.id],
            "summary, a month": ["summary", group.id, month],
            "why": ["why"],
            "usage": ["usage"],
        }
        slashes = ["find " + sentence, "recent", "sum", "sum " + month, "catchup", "links", "stats"]
        tools = {
            "search_group_messages": {"query": sentence},
            "get_message_context": {"msg_id": said.msg_id},
            "view_quoted_chain": {"msg_id": said.msg_id},
            "read_period": {"period": month},
            "count_messages": {"keyword": word},
            "look_up_member": {"name": member},
        }

        async def slash(name: str, _: str, arguments: str) -> None:
            COMMANDS[name](Room(archive, group.key, wording, "小助手"), said, arguments).run()

        async def tool(name: str) -> None:
            desk = Desk(archive, group.key, Audience.GROUP, evidence=Evidence(wording))
            if (result := await Toolset.of(desk, ARCHIVE_TOOLS).call(Function(name, tools[name]))).startswith(ERROR):
                sys.exit(result)

        return {
            "command": {name: timed(data, *arguments)[0] for name, arguments in commands.items()},
            "slash": {
                "/" + text.replace(sentence, "SENTENCE").replace(month, "MONTH"): await warm(
                    partial(slash, *text.partition(" "))
                )
                for text in slashes
            },
            "tool": {name: await warm(partial(tool, name)) for name in tools},
            "terminal": await in_the_terminal(data, sentence),
        }


async def in_the_terminal(data: Path, sentence: str) -> dict[str, float]:
    os.environ.update(WO_DATA_DIR=str(data), WO_SOURCE="none", WO_REPLY_BACKEND="stdout", WO_BOT_NAME="小助手")
    with TemporaryDirectory() as folder, chdir(folder):
        began = time.perf_counter()
        async with opened() as screen:
            await screen.shows("tokens today")
            figures = {"open": time.perf_counter() - began}
            await screen.press("/")
            screen.app.screen.query_one("Input").value = sentence

            async def search() -> None:
                await screen.app.screen._search().wait()

            return figures | {"search every group": await warm(search)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA_FOLDER", type=Path)
    figures = asyncio.run(measure(parser.parse_args().data.absolute()))
    rounded = {kind: {name: round(value, 3) for name, value in times.items()} for kind, times in figures.items()}
    print(json.dumps(rounded))


if __name__ == "__main__":
    main()
