from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from wechat_oracle.cli.output import JsonFlag, note, print_json
from wechat_oracle.errors import UserError

if TYPE_CHECKING:
    from wechat_oracle.archive.archive import Archive
    from wechat_oracle.archive.decisions import Decision
    from wechat_oracle.chat.wording import Wording


def why(
    subject: Annotated[
        str | None, typer.Argument(help="A message's `msg_id`, a group, or words that a message holds.")
    ] = None,
    group: Annotated[str | None, typer.Option(help="Only this group.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10_000, help="How many messages.")] = 20,
    woken: Annotated[bool, typer.Option("--woken", help="Only the messages that woke the bot.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show what the bot decided about recent messages, why, and where the time went."""
    from wechat_oracle.chat.wording import Wording
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    settings = load_settings()
    with archive_for_reading(settings) as archive:
        decisions = _decisions(archive, subject, group, limit, woken_only=woken)
        groups = {each.key: each for each in archive.groups.all()}
    for decision in reversed(decisions):
        if as_json:
            print_json({"group_id": groups[decision.group].id} | _facts(decision))
        else:
            print(*_lines(decision, groups[decision.group].name, Wording(settings.zone, "en")), sep="\n  ")
    if not decisions:
        note("The bot has heard no such message. It hears only what is recorded live, and remembers a week.")


def _decisions(
    archive: Archive, subject: str | None, group: str | None, limit: int, *, woken_only: bool
) -> list[Decision]:
    from wechat_oracle.archive.decisions import Decisions
    from wechat_oracle.chat.ids import MsgId

    decisions = Decisions(archive.db)
    if subject and subject.isdecimal() and len(subject) < 19:
        return [*filter(None, [decisions.about(MsgId(int(subject)))])]
    if subject and not group:
        with suppress(UserError):
            group, subject = archive.groups.find(subject).id, None
    if subject:
        hits = archive.search(subject, group=group, exact=True, limit=limit)
        found = filter(None, (decisions.about(hit.message.msg_id) for hit in hits))
        return [each for each in found if each.trigger or not woken_only]
    return decisions.latest(archive.groups.find(group).key if group else None, limit, woken_only=woken_only)


def _facts(decision: Decision) -> dict[str, object]:
    message = decision.message
    said = (
        {
            "msg_id": message.msg_id,
            "wx_msg_id": message.wx_msg_id,
            "t": message.t,
            "sender": message.sender,
            "text": message.text,
        }
        if message
        else {}
    )
    return said | {
        "trigger_kind": decision.trigger,
        "outcome": decision.outcome,
        "reason": decision.reason[1],
        "detail": decision.detail,
        "seconds": decision.seconds,
        "parts": [part._asdict() for part in decision.parts],
    }


def _lines(decision: Decision, group: str, wording: Wording) -> list[str]:
    from wechat_oracle.chat.wording import one_line, shorten

    message = decision.message
    said = f"#{message.msg_id} {wording.line(message, 60)}" if message else f"[{wording.minute(decision.stored_at)}]"
    verdict = f"{decision.trigger or 'not woken'}: {decision.reason[1]}. {one_line(decision.detail)}"
    lines = [f"{one_line(group)} {said}", verdict.strip()]
    for part in decision.parts:
        state = f"{part.state} ({part.reason})" if part.reason else part.state
        lines.append(f"{state}: {shorten(one_line(part.body), 60)}")
    if decision.trigger:
        lines.append(", ".join(f"{stage} {seconds:.2f} s" for stage, seconds in decision.seconds.items()))
    return list(filter(None, lines))
