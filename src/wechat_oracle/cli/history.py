from typing import TYPE_CHECKING, Annotated

import typer

from wechat_oracle.chat.ids import GroupId, is_group
from wechat_oracle.cli.output import progress_display
from wechat_oracle.errors import UserError

if TYPE_CHECKING:
    from wechat_oracle.archive.archive import Archive
    from wechat_oracle.service.settings import Settings
    from wechat_oracle.sources.server import Server


def history(
    group: Annotated[
        str | None, typer.Argument(help="A group's id, name or remark. Default: all that are recorded.")
    ] = None,
    since: Annotated[str | None, typer.Option(help="From this year, month or day. Default: the beginning.")] = None,
) -> None:
    """Pull past messages from the live source. An interrupted pull carries on where it stopped."""
    import asyncio

    from wechat_oracle.chat.periods import period_of
    from wechat_oracle.service.logs import start_logging
    from wechat_oracle.service.recording import server_from
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_writing

    settings = load_settings()
    start_logging(settings.log_level)
    start, server = max(0, period_of(since, settings.zone).start) if since else 0, server_from(settings)
    with archive_for_writing(settings) as archive:
        asyncio.run(pull(settings, server, archive, [group] if group else settings.groups, start))


async def pull(settings: Settings, server: Server, archive: Archive, groups: list[str], since: int) -> None:
    import time

    from wechat_oracle.chat.wording import one_line
    from wechat_oracle.service.recording import downloader_from
    from wechat_oracle.sources.live.feed import Intake
    from wechat_oracle.sources.live.history import pull_history
    from wechat_oracle.sources.live.watchlist import Watchlist

    downloader = downloader_from(settings, server, archive)
    intake = Intake(server, archive, settings.media_kinds if downloader else ())
    watchlist = Watchlist(groups, server, archive.groups)
    async with server:
        for chat in await watchlist.survey(heard_of=map(GroupId, filter(is_group, groups))):
            name = one_line(chat.name or chat.id)
            with progress_display(name) as advance:
                added = await pull_history(intake, chat, since, advance)
            print(f"{name}: {added:,} added")
        if downloader:
            began, done = time.time(), 0
            with progress_display("Media", sum(archive.downloads.waiting().values())) as advance:
                while await downloader.fetch_next(began):
                    advance(done := done + 1)
    if watchlist.unresolved:
        raise UserError(f"Nothing was pulled for {', '.join(watchlist.unresolved)}. Give the group's id.")
