"""The chat and vision models, each tried with one small call that passes the meter."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.errors import UserError
from wechat_oracle.llm.client import Model
from wechat_oracle.llm.completion import Json
from wechat_oracle.llm.meter import OverBudgetError, Tab
from wechat_oracle.service.agents import open_agent, open_senses
from wechat_oracle.service.checks.check import Check
from wechat_oracle.service.openclaw import check_openclaw
from wechat_oracle.service.settings import Settings

PATIENCE_SECONDS = 60  # a local model may have to load first
OUTPUT_TOKENS = 1000  # for a model whose thinking cannot be turned off
NO_GROUP = GroupKey(0)

_CLOCK: Json = {
    "type": "function",
    "function": {
        "name": "current_time",
        "description": "Tell the time now.",
        "parameters": {"type": "object", "properties": {}},
    },
}


async def check_agent(settings: Settings, archive: Archive) -> Check:
    settings = _impatient(settings)
    try:
        if settings.agent_backend == "openclaw":
            return Check("agent", "ok", await check_openclaw(settings, archive))
        async with open_agent(settings, archive) as agent:
            if agent is None:
                fix = "Run `wechat-oracle setup` to add one."
                return Check("agent", "warn", "There is no model, so a mention gets search results.", fix)
            return await _calls_tools(agent.model)
    except UserError as error:
        return _refused("agent", error)


async def check_side_model(settings: Settings, archive: Archive) -> list[Check]:
    """Beside OpenClaw, a model with a key of its own does the work that needs no tools."""
    if settings.agent_backend == "native" or not settings.llm_api_key:
        return []
    check = await check_agent(settings.model_copy(update={"agent_backend": "native"}), archive)
    return [check._replace(check="model")]


async def check_vision(settings: Settings, archive: Archive) -> Check:
    try:
        async with open_senses(_impatient(settings), archive) as senses:
            if senses.vision is None:
                fix = "To have pictures looked at, set WO_VISION_API_KEY."
                return Check("vision", "warn", "There is no vision model.", fix)
            return await _sees(senses.vision.model)
    except UserError as error:
        return _refused("vision", error)


async def _calls_tools(model: Model) -> Check:
    asked = [{"role": "user", "content": "What time is it? Call the current_time tool to find out."}]
    said = await model.complete(Tab(NO_GROUP, "check"), asked, OUTPUT_TOKENS, tools=[_CLOCK])
    if said.tool_calls:
        return Check("agent", "ok", f"{model.endpoint.model} takes the key and calls tools.")
    detail = f"{model.endpoint.model} answers but did not call a tool, so it could not search the archive."
    return Check("agent", "fail", detail, "Set WO_LLM_MODEL to a model that supports tool calling.")


async def _sees(model: Model) -> Check:
    name, fix = model.endpoint.model, "Set WO_VISION_MODEL to a model that takes pictures."
    if not model.profile.sees:
        return Check("vision", "fail", f"{name} takes no pictures.", fix)
    content = [*await asyncio.to_thread(_green_square), {"type": "text", "text": "Name this colour in one word."}]
    said = await model.complete(Tab(NO_GROUP, "check"), [{"role": "user", "content": content}], OUTPUT_TOKENS)
    if "green" in said.text.lower() or "绿" in said.text:
        return Check("vision", "ok", f"{name} takes the key and sees pictures.")
    return Check("vision", "warn", f"{name} answers but did not name the colour of a test picture.", fix)


def _green_square() -> list[Json]:
    from PIL import Image

    from wechat_oracle.llm.pictures import encode

    with TemporaryDirectory() as folder:
        Image.new("RGB", (64, 64), "green").save(file := Path(folder, "square.png"))
        return encode(file, 1)


def _impatient(settings: Settings) -> Settings:
    deadlines = ("llm_timeout_seconds", "openclaw_timeout_seconds")
    return settings.model_copy(update={name: min(getattr(settings, name), PATIENCE_SECONDS) for name in deadlines})


def _refused(name: str, error: UserError) -> Check:
    return Check.of(name, "warn" if isinstance(error, OverBudgetError) else "fail", error)
