"""The agent, built from the settings."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from wechat_oracle.agent.agent import Agent, Limits
from wechat_oracle.agent.finder import Finder
from wechat_oracle.agent.hearing import Hearing
from wechat_oracle.agent.tools.desk import Senses
from wechat_oracle.agent.tracing import Traced
from wechat_oracle.agent.vision import Vision
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.wording import Wording
from wechat_oracle.llm.client import Endpoint, Model
from wechat_oracle.llm.meter import Budget, Meter
from wechat_oracle.service.minds import build_mind
from wechat_oracle.service.runtimes import choose_model, open_runtime
from wechat_oracle.service.settings import Settings
from wechat_oracle.service.transcribing import build_engines

HOW_TO_ADD_A_KEY = "Put WO_LLM_API_KEY=<your key> in .env (DeepSeek by default; WO_LLM_ENDPOINT picks another)."


@asynccontextmanager
async def open_agent(settings: Settings, archive: Archive) -> AsyncIterator[Agent | None]:
    """The agent, or None when there is no key."""
    if not (model := choose_model(settings, _meter(settings, archive))):
        yield None
        return
    wording = Wording(settings.zone, settings.language)
    finder = Finder(archive, model, wording, settings.dispatcher_candidate_limit, settings.llm_max_tokens)
    limits = Limits(
        recent_messages=settings.agent_recent_context_chat,
        steps=settings.agent_max_steps,
        tool_calls=settings.agent_max_tool_calls_per_run,
        tool_calls_per_step=settings.agent_max_tool_calls_per_step,
        image_reads=settings.agent_max_image_reads_per_run,
        voice_reads=settings.agent_max_voice_reads_per_run,
        output_tokens=settings.llm_chat_max_tokens or settings.llm_max_tokens,
        summary_tokens=settings.llm_sum_max_tokens or settings.llm_max_tokens,
        short_tokens=settings.llm_short_max_tokens or settings.llm_max_tokens,
        write_tokens=settings.llm_write_max_tokens,
        context_tokens=settings.llm_context_tokens,
    )
    async with (
        aclosing(model),
        open_senses(settings, archive) as senses,
        open_runtime(settings, archive, model) as runtime,
    ):
        mind, name = build_mind(settings, archive), settings.bot_name or "小助手"
        yield Agent(archive, model, Traced(runtime, archive), senses, finder, mind, wording, name, limits)


@asynccontextmanager
async def open_senses(settings: Settings, archive: Archive) -> AsyncIterator[Senses]:
    """What reads pictures and voice notes. It needs no chat model."""
    hearing = Hearing(archive, settings.media_path, build_engines(settings)["voice"])
    if not (key := settings.vision_api_key.get_secret_value()):
        yield Senses(None, hearing)
        return
    endpoint = Endpoint(settings.vision_endpoint, key, settings.vision_model, settings.llm_timeout_seconds, "WO_VISION")
    async with aclosing(Model(endpoint, _meter(settings, archive))) as model:
        vision = Vision(model, settings.media_path, settings.vision_max_images, settings.vision_max_tokens)
        yield Senses(vision, hearing)


def _meter(settings: Settings, archive: Archive) -> Meter:
    return Meter(archive, Budget(settings.budget_daily_tokens, settings.budget_total_daily_tokens))
