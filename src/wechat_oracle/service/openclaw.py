"""OpenClaw's gateway, built from the settings, and the checks on it."""

import asyncio
import time
from functools import cache
from pathlib import Path

from loguru import logger

from wechat_oracle.agent.openclaw import policy
from wechat_oracle.agent.openclaw.gateway import Gateway
from wechat_oracle.agent.openclaw.guard import APPLY_CONFIG, Guard
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.errors import UserError
from wechat_oracle.llm.client import Endpoint
from wechat_oracle.llm.completion import Json
from wechat_oracle.llm.meter import Budget, Meter, Tab
from wechat_oracle.service.installation import launch_entry
from wechat_oracle.service.settings import Settings

PING_TOKENS = 1000  # for a model that thinks first

_shared_guard = cache(Guard)  # so that the check at the start spares the first asker the wait


def build_guard(settings: Settings) -> Guard:
    return _shared_guard(settings.openclaw_command, settings.openclaw_gateway_url, settings.openclaw_agent_id)


def build_gateway(settings: Settings, meter: Meter) -> Gateway:
    endpoint = Endpoint(
        settings.openclaw_gateway_url.rstrip("/").removesuffix("/v1"),
        settings.openclaw_token.get_secret_value(),
        f"openclaw/{settings.openclaw_agent_id}",
        settings.openclaw_timeout_seconds,
        context_tokens=settings.llm_context_tokens,
    )
    return Gateway(endpoint, meter, build_guard(settings))


def server_entry() -> Json:
    """How OpenClaw starts `openclaw mcp-serve` on this archive."""
    return {**launch_entry(*policy.SERVE), "cwd": str(Path.cwd())}


async def check_openclaw(settings: Settings, archive: Archive) -> str:
    """One small request, made as a turn would make it. Says what it found, or raises UserError."""
    gateway = build_gateway(settings, Meter(archive, Budget(0, 0)))
    agent = settings.openclaw_agent_id
    if gateway.endpoint.model not in await gateway.agents():
        raise UserError(f"OpenClaw's gateway is running, but has no agent '{agent}'. {APPLY_CONFIG}")
    await asyncio.to_thread(gateway.guard.check)
    if not policy.server_of(await asyncio.to_thread(gateway.guard.config)):
        raise UserError(f"OpenClaw has no MCP server '{policy.SERVER}', so '{agent}' cannot search. {APPLY_CONFIG}")
    began, asked = time.monotonic(), [{"role": "user", "content": "Answer with the one word: pong"}]
    if not (await gateway.complete(Tab(GroupKey(0), "check"), asked, PING_TOKENS)).text:
        raise UserError(f"OpenClaw's agent '{agent}' gave no answer. Look at `openclaw logs`.")
    return f"OpenClaw's agent '{agent}' has only our tools, and answered in {time.monotonic() - began:.1f} s."


async def warn_if_unusable(settings: Settings) -> None:
    """At the start, rather than when the first member asks."""
    if settings.agent_backend == "openclaw":
        try:
            await asyncio.to_thread(build_guard(settings).check)
        except UserError as error:
            logger.error("{}", error)
