"""Every check, side by side, reported in a fixed order."""

import asyncio
from collections.abc import AsyncIterator, Awaitable

from wechat_oracle.errors import UserError
from wechat_oracle.service.checks.check import Check
from wechat_oracle.service.checks.configuration import check_name, check_settings
from wechat_oracle.service.checks.media import check_engine
from wechat_oracle.service.checks.models import check_agent, check_side_model, check_vision
from wechat_oracle.service.checks.replies import check_replies
from wechat_oracle.service.checks.source import check_source
from wechat_oracle.service.checks.storage import archive_or_scratch, check_storage
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.transcribing import media_needs


async def check_everything() -> AsyncIterator[Check]:
    try:
        settings = load_settings()
        _ = settings.zone
    except UserError as error:  # nothing else can be known
        yield Check.of("settings", "fail", error)
        return
    for check in [*check_settings(settings), check_name(settings)]:
        yield check
    with archive_or_scratch(settings) as archive:
        checks: list[Awaitable[Check | list[Check]]] = [
            asyncio.to_thread(check_storage, settings),
            check_source(settings, archive),
            check_agent(settings, archive),
            check_side_model(settings, archive),
            check_vision(settings, archive),
            *map(check_engine, media_needs(settings).values()),
            asyncio.to_thread(check_replies, settings),
        ]
        for running in [asyncio.ensure_future(check) for check in checks]:
            found = await running
            for check in found if isinstance(found, list) else [found]:
                yield check
