from typing import TYPE_CHECKING, Annotated

import typer

from wechat_oracle.cli.output import note

if TYPE_CHECKING:
    from wechat_oracle.archive.archive import Archive
    from wechat_oracle.archive.erasing.request import Request


def forget(
    group: Annotated[str | None, typer.Option(help="A group's id or whole name. Default: every group.")] = None,
    member: Annotated[str | None, typer.Option(help="A member's id or whole name. Default: everyone.")] = None,
    before: Annotated[
        str | None, typer.Option(help="Only what was said before this year, month or day, such as 2026-05.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Erase a member, a group or everything before a date, for good."""
    from wechat_oracle.archive.erasing.eraser import erase
    from wechat_oracle.archive.erasing.request import request_for
    from wechat_oracle.chat.periods import period_of
    from wechat_oracle.service.forgetting import clear_traces, unreached_copies
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    given = [option for option in (group, member, before) if option is not None]
    if not given or not all(option.strip() for option in given):  # a blank must not widen what is erased
        raise typer.BadParameter("give --group, --member or --before, each with a value")
    settings = load_settings()
    with archive_for_reading(settings) as archive:
        request = request_for(archive.db, group, member, period_of(before, settings.zone).start if before else None)
        if request:
            _show(archive, request)
        else:
            print("That was forgotten already. This clears any traces that are left.")
        print("The logs will be emptied. None of this can be undone.", flush=True)
        if not yes:
            typer.confirm("Go ahead?", abort=True, err=True)
        note("Erasing. If this is interrupted, run the same command again.")
        erased = sum(len(plan.gone) for plan in erase(archive.db, request)) if request else 0
        clear_traces(settings, archive)
        print(f"Erased {erased:,} message(s). No import will bring them back.")
        if before is None:
            print("What they say from now on is recorded again." if member else _GROUP_GOES_ON)
        print("Copies may remain in:", *unreached_copies(settings, archive), sep="\n  - ")


_GROUP_GOES_ON = "What the group says from now on is recorded again, unless WO_GROUPS leaves it out."


def _show(archive: Archive, request: Request) -> None:
    from wechat_oracle.archive.erasing.eraser import plans_for
    from wechat_oracle.archive.erasing.request import EVER
    from wechat_oracle.archive.erasing.traces import unshared_media
    from wechat_oracle.chat.wording import Wording, one_line

    plans = plans_for(archive.db, request)
    what = "the whole group" if request.whole_group else "every message"
    if request.member:
        names = sorted({name for plan in plans for name in plan.names} - {request.member})
        what += f" of {request.member}" + f" ({', '.join(names)})" * bool(names)
    if request.before < EVER:
        what += f" before {Wording(archive.zone).minute(max(request.before, 0))}"
    print(one_line(f"This erases {what}:"))
    for plan in plans:
        if request.group or plan.gone or plan.trims:
            print(f"  {one_line(plan.group.name)} ({one_line(plan.group.id)})")
            print(f"{len(plan.asked):>13,} of its {plan.group.messages:,} messages")
            print(f"{len(plan.gone) - len(plan.asked):>13,} notices and bot replies about them")
            print(f"{len(plan.trims):>13,} quotes and forwards of them, inside messages that stay")
    print(f"  {unshared_media(archive.db, plans):,} media file(s) that no other message uses")
    if request.member:
        print("  facts in the bot's memory that came from those messages and, as a best effort, any that name them")
        print("Where others typed the name or repeated the words themselves, their messages stay as they are.")
    elif request.whole_group:
        print("  the bot's memory of the group")
    else:
        print("  facts in the bot's memory that came from those messages, or were written before then")
