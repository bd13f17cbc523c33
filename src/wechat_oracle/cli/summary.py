from typing import TYPE_CHECKING, Annotated

import typer

from wechat_oracle.cli.output import JsonFlag, note, print_json

if TYPE_CHECKING:
    from wechat_oracle.agent.summaries.summariser import Summary
    from wechat_oracle.archive.digests import Digest
    from wechat_oracle.chat.wording import Wording


def summary(
    group: Annotated[str, typer.Argument(help="A group's id or name.")],
    period: Annotated[
        list[str] | None,
        typer.Argument(
            help="Such as 上周 or 2026-05, or whatever else `/sum` takes. Default: the newest 500 messages."
        ),
    ] = None,
    digests: Annotated[bool, typer.Option("--digests", help="Show the stored digests of the period instead.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Summarise a group's chat. Nothing is sent to the group."""
    import asyncio

    from wechat_oracle.archive.digests import Digests
    from wechat_oracle.chat.filters import split_limit, split_range
    from wechat_oracle.chat.message import Audience
    from wechat_oracle.chat.wording import Wording
    from wechat_oracle.llm.meter import Tab
    from wechat_oracle.service.agents import HOW_TO_ADD_A_KEY, open_agent
    from wechat_oracle.service.digests import build_summariser
    from wechat_oracle.service.logs import start_logging
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    settings = load_settings()
    start_logging(settings.log_level)
    words, limit = split_limit(" ".join(period or ()).encode(errors="replace").decode())
    topic, filters = split_range(words, settings.zone)
    wording = Wording(settings.zone, settings.language)

    async def summarised() -> Summary:
        async with open_agent(settings, archive) as agent:
            if agent is None:
                note(f"With no model, this is only an outline. {HOW_TO_ADD_A_KEY}")
            elif topic:
                note(f"Taking '{topic}' as the topic.")
            summariser = build_summariser(settings, archive, agent)
            return await summariser.summarise(Tab(key, "summary"), filters, Audience.OWNERS_MODEL, topic, limit)

    with archive_for_reading(settings) as archive:
        key = archive.groups.find(group).key
        if digests:
            stored = Digests(archive.db).of(key, Audience.OWNER, limit or 30, filters.start, filters.end)
            _print_digests(stored, wording, as_json)
        else:
            _print_summary(asyncio.run(summarised()), as_json)


def _print_summary(found: Summary, as_json: bool) -> None:
    from wechat_oracle.bot.summaries import body_of

    text = f"{body_of(found)}\n{found.closing}".strip()
    if as_json:
        cited = [message.msg_id for message in found.cited]
        print_json({"text": text, "covered": found.covered, "left_out": found.left_out, "cited": cited})
    else:
        print(text)


def _print_digests(digests: list[Digest], wording: Wording, as_json: bool) -> None:
    for digest in reversed(digests):
        if as_json:
            print_json(digest._asdict())
        else:
            state = ("posted" if digest.posted else "kept") + ", hidden from the group" * digest.hidden
            print(f"── {wording.minute(digest.end)} ({state})\n{digest.text}\n")
    if not digests:
        note("No digests. `wechat-oracle groups set --help` tells how to schedule them.")
