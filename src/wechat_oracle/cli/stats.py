from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from wechat_oracle.cli.output import JsonFlag, print_json

if TYPE_CHECKING:
    from collections.abc import Iterable

    from wechat_oracle.archive.index.figures import Figures
    from wechat_oracle.chat.wording import Wording

BAR, MOST_DAYS, MOST_MONTHS = 30, 31, 36
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def stats(
    group: Annotated[str, typer.Argument(help="A group's id or name.")],
    period: Annotated[
        list[str] | None, typer.Argument(help="Such as 上周, 2026-05 or `since:2026 from:NAME`. Default: everything.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, max=10_000, help="How many members and quoted messages to list.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Count a group's messages by date, hour, weekday, member and kind."""
    from wechat_oracle.archive.index.figures import Figures
    from wechat_oracle.chat.filters import split_range
    from wechat_oracle.chat.message import Audience
    from wechat_oracle.chat.wording import Wording, one_line
    from wechat_oracle.errors import UserError
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    settings = load_settings()
    words, filters = split_range(" ".join(period or ()), settings.zone)
    if words:
        raise UserError(f"'{words}' is not a period. Write one such as 2026-05, yesterday or 'last week'.")
    wording = Wording(settings.zone, "en")
    with archive_for_reading(settings) as archive:
        found = archive.groups.find(group)
        figures = Figures(archive, found.key, filters, Audience.OWNER)
        if as_json:
            print_json({"group_id": found.id} | _record(figures, top))
        elif figures.first_t is None or figures.last_t is None:
            print(f"{one_line(found.name)}: no messages")
        else:
            print(f"{one_line(found.name)}: {figures.messages:,} messages from {figures.speakers:,} member(s)")
            print(f"{wording.minute(figures.first_t)} to {wording.minute(figures.last_t)}")
            _print_charts(figures, wording, top)


def _record(figures: Figures, top: int) -> dict[str, object]:
    return {
        "messages": figures.messages,
        "speakers": figures.speakers,
        "first_t": figures.first_t,
        "last_t": figures.last_t,
        "by_day": {str(day): count for day, count in figures.by_day().items()},
        "by_weekday_and_hour": figures.by_weekday_and_hour(),
        "by_kind": figures.by_kind(),
        "by_member": [
            {"member_id": who.id, "name": who.name, "messages": said} for who, said in figures.by_member(top)
        ],
        "most_quoted": [
            {"msg_id": message.msg_id, "text": message.text, "times": times, "hidden": message.hidden}
            for message, times in figures.most_quoted(top)
        ],
    }


def _print_charts(figures: Figures, wording: Wording, top: int) -> None:
    for unit, form, most in (("day", "%Y-%m-%d", MOST_DAYS), ("month", "%Y-%m", MOST_MONTHS), ("year", "%Y", 200)):
        dated: Counter[str] = Counter()
        for day, count in figures.by_day().items():
            dated[format(day, form)] += count
        if len(dated) <= most:
            _print_chart(f"By {unit}", dated.items())
            break
    _print_chart("By hour", ((f"{hour:02}:00", count) for hour, count in enumerate(figures.by_hour())))
    _print_chart("By weekday", zip(WEEKDAYS, map(sum, figures.by_weekday_and_hour()), strict=True))
    _print_chart("By member", ((wording.name(member), said) for member, said in figures.by_member(top)))
    _print_chart("By kind", figures.by_kind().items())
    if quoted := figures.most_quoted(top):
        print("\nMost quoted")
        for message, times in quoted:
            print(f"  {times:>3}× {wording.line(message, 60)}{' (hidden)' * message.hidden}")


def _print_chart(title: str, counts: Iterable[tuple[str, int]]) -> None:
    from rich.cells import cell_len, set_cell_size

    if rows := [*counts]:
        width, most = min(24, max(cell_len(label) for label, _ in rows)), max(count for _, count in rows)
        print(f"\n{title}")
        for label, count in rows:
            bar = "█" * -(-BAR * count // most)
            print(f"  {set_cell_size(label, width)} {count:>{len(f'{most:,}')},} {bar}".rstrip())
