"""Where the agent's jobs run, and which model takes its single calls."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from wechat_oracle.agent.native import NativeRuntime
from wechat_oracle.agent.openclaw.gateway import Gateway
from wechat_oracle.agent.openclaw.runtime import OpenClawRuntime
from wechat_oracle.agent.runtime import Runtime
from wechat_oracle.archive.archive import Archive
from wechat_oracle.llm.client import Endpoint, Model
from wechat_oracle.llm.meter import Meter
from wechat_oracle.service.openclaw import build_gateway
from wechat_oracle.service.settings import Settings


def choose_model(settings: Settings, meter: Meter) -> Model | None:
    """None when there is no model to ask."""
    if not (key := settings.llm_api_key.get_secret_value()):
        return build_gateway(settings, meter) if settings.agent_backend == "openclaw" else None
    endpoint = Endpoint(
        settings.llm_endpoint,
        key,
        settings.llm_model,
        settings.llm_timeout_seconds,
        has_json_mode=settings.llm_json_mode == "native",
        context_tokens=settings.llm_context_tokens,
    )
    return Model(endpoint, meter)


@asynccontextmanager
async def open_runtime(settings: Settings, archive: Archive, model: Model) -> AsyncIterator[Runtime]:
    if settings.agent_backend == "native":
        yield NativeRuntime(model)
        return
    gateway = model if isinstance(model, Gateway) else build_gateway(settings, model.meter)
    loads, sends_pictures = settings.agent_max_image_reads_per_run, bool(settings.vision_api_key.get_secret_value())
    yield OpenClawRuntime(gateway, archive, settings.media_path, loads, sends_pictures)
