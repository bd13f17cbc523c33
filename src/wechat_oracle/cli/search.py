from typing import TYPE_CHECKING, Annotated

import typer

from wechat_oracle.cli.filters import Sender, Since, Types, Until
from wechat_oracle.cli.output import JsonFlag, note, print_json

if TYPE_CHECKING:
    from wechat_oracle.chat.message import Hit, Message
    from wechat_oracle.chat.wording import Wording

WIDTH = 160


def search(
    query: Annotated[
        list[str] | None, typer.Argument(help="Words or a question. Leave it out to list by filter.")
    ] = None,
    group: Annotated[str | None, typer.Option(help="A group's id or name. Default: every group.")] = None,
    sender: Sender = None,
    since: Since = None,
    until: Until = None,
    types: Types = None,
    exact: Annotated[bool, typer.Option("--exact", help="Find the text as written, newest first.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="How many results.")] = 20,
    context: Annotated[int, typer.Option(min=0, max=1000, help="Also show this many messages either side.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Search the whole archive, best match first."""
    from wechat_oracle.chat.filters import split_query
    from wechat_oracle.chat.message import Audience
    from wechat_oracle.chat.wording import Wording, one_line
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    words = " ".join(query or ())
    options = {"from": sender, "since": since, "until": until, "type": ",".join(types or ())}
    given = {key: value for key, value in options.items() if value}
    if not (words.strip() or group or given):
        raise typer.BadParameter("give words to look for, or a filter")
    settings = load_settings()
    if not exact:
        words, given = split_query(words, settings.zone, given, mentions=False)
        if not until and "until" in given and given["until"] == given.get("since"):
            note(f"Looking only at {given['until']}. To search for those words, put them in “ ”.")
    wording = Wording(settings.zone, settings.language)
    with archive_for_reading(settings) as archive:
        hits = archive.search(
            words,
            group=group,
            sender=given.get("from"),
            since=given.get("since"),
            until=given.get("until"),
            type=given.get("type", ()),
            exact=exact,
            limit=limit,
        )
        groups = {known.id: known for known in archive.groups.all()}
        for hit in hits:
            where, lines = groups[hit.message.group_id], [hit.message]
            if context:
                lines = archive.messages.around(where.key, hit.message.msg_id, context, context, Audience.OWNER)
            if as_json:
                around = {"context": list(map(_record, lines))} if context else {}
                print_json(_record(hit.message) | {"matched": hit.matched, "score": round(hit.score, 4)} | around)
                continue
            place = f"{one_line(where.name)} " if len(groups) > 1 and not group else ""
            for message in lines:
                if message.msg_id == hit.message.msg_id:
                    typer.echo(f"{'> ' * bool(context)}{place}{_highlighted(hit, wording, words, exact)}")
                else:
                    typer.secho(f"  {place}{wording.line(message, WIDTH)}{' (hidden)' * message.hidden}", dim=True)
            if context and hit is not hits[-1]:
                typer.echo()
    if not hits and not as_json:
        note("No matches.")


def _highlighted(hit: Hit, wording: Wording, words: str, exact: bool) -> str:
    """The hit's line, cut to the part that matches. `echo` drops the styles unless it writes to a terminal."""
    from wechat_oracle.chat.matching import matching_part, matching_spans

    line = wording.line(hit.message, WIDTH, matching_part(hit.message.text, words, exact=exact))
    lead = len(f"[{wording.minute(hit.message.t)}] ")
    for start, end in reversed(matching_spans(line, words, exact=exact)):
        if start >= lead:
            line = line[:start] + typer.style(line[start:end], fg="red", bold=True) + line[end:]
    return line + " (hidden)" * hit.message.hidden + " (nearby)" * (not hit.matched)


def _record(message: Message) -> dict[str, object]:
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
    }
