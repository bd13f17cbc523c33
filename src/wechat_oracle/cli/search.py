from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from wechat_oracle.cli.output import JsonFlag, note, print_json

if TYPE_CHECKING:
    from wechat_oracle.chat.message import Hit

WIDTH = 160


def search(
    query: Annotated[
        list[str] | None, typer.Argument(help="Words or a question. Leave it out to list by filter.")
    ] = None,
    group: Annotated[str | None, typer.Option(help="A group's id or name. Default: every group.")] = None,
    sender: Annotated[
        str | None, typer.Option("--from", help="A name the sender has had, part of one, or an id.")
    ] = None,
    since: Annotated[str | None, typer.Option(help="From this year, month or day, such as 2026-05.")] = None,
    until: Annotated[str | None, typer.Option(help="Up to the end of this year, month or day.")] = None,
    types: Annotated[list[str] | None, typer.Option("--type", help="Such as link, file or image. Repeatable.")] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Find the text as written, newest first.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="How many results.")] = 20,
    as_json: JsonFlag = False,
) -> None:
    """Search the whole archive, best match first."""
    from wechat_oracle.chat.wording import Wording, one_line
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    words = " ".join(query or ())
    if not (words.strip() or group or sender or since or until or types):
        raise typer.BadParameter("give words to look for, or a filter")
    settings = load_settings()
    with archive_for_reading(settings) as archive:
        hits = archive.search(
            words, group=group, sender=sender, since=since, until=until, type=types or (), exact=exact, limit=limit
        )
        names = {known.id: one_line(known.name) for known in archive.groups.all()}
    wording = Wording(settings.zone, settings.language)
    for hit in hits:
        if as_json:
            print_json(_record(hit))
        else:
            place = f"{names[hit.message.group_id]} " if len(names) > 1 and not group else ""
            marks = " (hidden)" * hit.message.hidden + " (nearby)" * (not hit.matched)
            typer.secho(f"{place}{wording.line(hit.message, WIDTH, words)}{marks}", dim=not hit.matched)
    if not hits and not as_json:
        note("No matches.")


def _record(hit: Hit) -> dict[str, object]:
    message = hit.message
    return {
        "msg_id": message.msg_id,
        "wx_msg_id": message.wx_msg_id,
        "group_id": message.group_id,
        "t": message.t,
        "sender": message.sender,
        "sender_id": message.member and message.member.id,
        "type": message.type,
        "kind": message.kind,
        "text": message.text,
        "hidden": message.hidden,
        "matched": hit.matched,
    }
