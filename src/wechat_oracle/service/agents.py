"""The agent, built from the settings."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from wechat_oracle.agent.agent import Agent, Limits
from wechat_oracle.agent.finder import Finder
from wechat_oracle.agent.vision import Vision
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.wording import Wording
from wechat_oracle.llm.client import Endpoint, Model
from wechat_oracle.llm.meter import Budget, Meter
from wechat_oracle.service.settings import Settings

HOW_TO_ADD_A_KEY = "Put WO_LLM_API_KEY=<your key> in .env (DeepSeek by default; WO_LLM_ENDPOINT picks another)."


@asynccontextmanager
async def open_agent(settings: Settings, archive: Archive) -> AsyncIterator[Agent | None]:
    """The agent, or None when there is no key."""
    if not (key := settings.llm_api_key.get_secret_value()):
        yield None
        return
    meter = Meter(archive, Budget(settings.budget_daily_tokens, settings.budget_total_daily_tokens))
    endpoint = Endpoint(
        settings.llm_endpoint,
        key,
        settings.llm_model,
        settings.llm_timeout_seconds,
        has_json_mode=settings.llm_json_mode == "native",
    )
    model, vision, wording = Model(endpoint, meter), _vision(settings, meter), Wording(settings.zone, settings.language)
    finder = Finder(archive, model, wording, settings.dispatcher_candidate_limit, settings.llm_max_tokens)
    limits = Limits(
        recent_messages=settings.agent_recent_context_chat,
        steps=settings.agent_max_steps,
        tool_calls=settings.agent_max_tool_calls_per_run,
        tool_calls_per_step=settings.agent_max_tool_calls_per_step,
        image_reads=settings.agent_max_image_reads_per_run,
        output_tokens=settings.llm_chat_max_tokens or settings.llm_max_tokens,
        summary_tokens=settings.llm_sum_max_tokens or settings.llm_max_tokens,
        short_tokens=settings.llm_short_max_tokens or settings.llm_max_tokens,
        context_tokens=settings.llm_context_tokens,
    )
    try:
        yield Agent(archive, model, vision, finder, wording, settings.bot_name or "小助手", limits)
    finally:
        await model.close()
        if vision:
            await vision.model.close()


def _vision(settings: Settings, meter: Meter) -> Vision | None:
    if not (key := settings.vision_api_key.get_secret_value()):
        return None
    endpoint = Endpoint(settings.vision_endpoint, key, settings.vision_model, settings.llm_timeout_seconds, "WO_VISION")
    return Vision(Model(endpoint, meter), settings.media_path, settings.vision_max_images, settings.vision_max_tokens)
