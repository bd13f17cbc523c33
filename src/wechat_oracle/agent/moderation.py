"""Finding the chat line that a provider's moderation refuses, so that later prompts can do without it."""

import asyncio
from collections.abc import Iterable, Mapping

from loguru import logger

from wechat_oracle.agent.prompts import prompt
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.refused import Refused
from wechat_oracle.chat.ids import MsgId
from wechat_oracle.llm.client import Model, ModelError, RefusedError
from wechat_oracle.llm.meter import OverBudgetError, Tab

MAX_PROBES = 8


async def withhold_refused(archive: Archive, model: Model, tab: Tab, lines: Mapping[MsgId, str]) -> list[MsgId]:
    """Find the first refused line among those of a refused prompt, and keep it from every later `Evidence.of`.

    Beyond 256 lines a few neighbours go with it. Nothing is returned when no line is to blame, or it cannot be told.
    """
    suspects, proven = list(lines), False
    try:
        for probes_left in reversed(range(MAX_PROBES)):
            if len(suspects) <= proven:
                break
            # Unless some probe is refused, the cause may lie outside these lines.
            middle = (len(suspects) + 1) // 2 if proven or probes_left else len(suspects)
            if await _is_refused(model, tab, (lines[suspect] for suspect in suspects[:middle])):
                suspects, proven = suspects[:middle], True
            else:
                suspects = suspects[middle:]
    except (ModelError, OverBudgetError) as error:
        logger.warning("Could not tell which message the provider's moderation refuses. {}", error)
        return []
    if suspects:
        await asyncio.to_thread(Refused(archive.db).add, suspects)
        logger.warning("The provider's moderation refuses message {}. It is left out of prompts from now on.", suspects)
    return suspects


async def _is_refused(model: Model, tab: Tab, lines: Iterable[str]) -> bool:
    probe = [{"role": "user", "content": prompt("probe", lines="\n".join(lines))}]
    try:
        await model.complete(tab, probe, 1, purpose="moderation")
    except RefusedError:
        return True
    return False
