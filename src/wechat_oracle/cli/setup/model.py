"""Picking a model and testing its key."""

import asyncio
from typing import NamedTuple

from wechat_oracle.archive.archive import Archive
from wechat_oracle.cli.doctor import show
from wechat_oracle.cli.setup.dialogue import ask_setting, choose, confirm, save, say, warn
from wechat_oracle.service.checks.check import Check
from wechat_oracle.service.checks.models import check_agent, check_vision
from wechat_oracle.service.settings import Settings, env_file, load_settings


class Provider(NamedTuple):
    endpoint: str
    model: str  # takes pictures too


PROVIDERS = {
    "deepseek": Provider("https://api.deepseek.com", "deepseek-flash"),
    "dashscope": Provider("https://dashscope.aliyuncs.com/compatible-mode/v1", "qwen3.7-flash"),
}
OLLAMA_ENDPOINT = "http://localhost:11434/v1"

_OPTIONS = {
    "deepseek": "DeepSeek, paid by use",
    "dashscope": "DashScope (Alibaba's Qwen), paid by use",
    "ollama": "Ollama, on this machine",
    "openclaw": "OpenClaw, through its gateway",
    "other": "Another OpenAI-compatible endpoint",
    "none": "None: a mention gets the best-matching messages, and no model sees the chat",
}


def choose_model(archive: Archive) -> None:
    say("A model lets the bot answer in its own words. Its provider sees the messages that it works on.")
    current = _current(load_settings())
    options, usual = _OPTIONS | ({"keep": f"Keep {current}"} if current else {}), "keep" if current else "deepseek"
    while (choice := choose("Model", options, usual)) != "none":
        if (changes := {} if choice == "keep" else _ask_details(choice)) is None:
            say("The model stays as it was." if current else "Going on without a model.")
            return
        say("Testing it with one small call…")
        show(check := asyncio.run(check_agent(env_file.settings_after(changes), archive)))
        if check.status == "ok" or _keeps(changes, check, default=choice == "keep"):
            save(changes)
            if choice in PROVIDERS:
                _offer_vision(archive, changes)
            return
        usual = choice
    if current:
        save({"WO_AGENT_BACKEND": "native", "WO_LLM_API_KEY": "", "WO_VISION_API_KEY": ""})


def _current(settings: Settings) -> str:
    if settings.agent_backend == "openclaw":
        return "OpenClaw"
    return f"{settings.llm_model} at {settings.llm_endpoint}" if settings.llm_api_key else ""


def _ask_details(choice: str) -> dict[str, str] | None:
    """None when an answer is left empty."""
    if choice == "openclaw":
        return _ask_gateway(load_settings())
    if choice == "ollama":
        say("Start Ollama with OLLAMA_CONTEXT_LENGTH=32768. With its default it drops most of each prompt, silently.")
        endpoint = ask_setting("WO_LLM_ENDPOINT", "Address", OLLAMA_ENDPOINT)
        model, key = ask_setting("WO_LLM_MODEL", "A model from `ollama list` that can call tools"), "ollama"
    else:
        endpoint, model = PROVIDERS.get(choice) or (
            ask_setting("WO_LLM_ENDPOINT", "Base URL"),
            ask_setting("WO_LLM_MODEL", "Model name"),
        )
        key = ask_setting("WO_LLM_API_KEY", "API key (Enter to skip)", secret=True)
    if not (endpoint and model and key):
        return None
    changes = {"WO_AGENT_BACKEND": "native", "WO_LLM_ENDPOINT": endpoint, "WO_LLM_MODEL": model, "WO_LLM_API_KEY": key}
    return changes | ({"WO_LLM_CONTEXT_TOKENS": "32768"} if choice == "ollama" else {})


def _ask_gateway(settings: Settings) -> dict[str, str] | None:
    say("`wechat-oracle openclaw config` prints what OpenClaw needs: an agent of its own, with our tools only.")
    changes = {
        "WO_AGENT_BACKEND": "openclaw",
        "WO_OPENCLAW_GATEWAY_URL": ask_setting("WO_OPENCLAW_GATEWAY_URL", "Gateway", settings.openclaw_gateway_url),
        "WO_OPENCLAW_AGENT_ID": ask_setting("WO_OPENCLAW_AGENT_ID", "Agent id", settings.openclaw_agent_id),
        "WO_OPENCLAW_TOKEN": ask_setting("WO_OPENCLAW_TOKEN", "Gateway token (Enter to skip)", secret=True),
    }
    return changes if all(changes.values()) else None


def _offer_vision(archive: Archive, chat_model: env_file.Changes) -> None:
    was_on = bool(load_settings().vision_api_key)
    if not confirm("May it also look at pictures? They then go to the same provider.", default=was_on):
        if was_on:
            save({"WO_VISION_API_KEY": ""})
        return
    changes = {f"WO_VISION_{part}": chat_model[f"WO_LLM_{part}"] for part in ("ENDPOINT", "MODEL", "API_KEY")}
    show(check := asyncio.run(check_vision(env_file.settings_after(changes), archive)))
    if check.status == "ok" or _keeps(changes, check, default=False):
        save(changes)


def _keeps(changes: env_file.Changes, check: Check, *, default: bool) -> bool:
    for sentence in env_file.overrides(changes):
        warn(sentence)
    return confirm("Use it anyway?", default=default or check.status == "warn")
