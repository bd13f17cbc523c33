"""Settings that are accepted, but are probably not what was meant."""

import os
from collections.abc import Iterator
from difflib import get_close_matches

from wechat_oracle.service.checks.check import Check
from wechat_oracle.service.settings import ENV_FILE, Settings
from wechat_oracle.service.settings.env_file import names_in_file

SUCCESSORS = {
    "deepseek-chat": "deepseek-flash",
    "deepseek-reasoner": "deepseek-flash",
    "qwen-vl-plus": "qwen3.7-flash",
    "qwen-vl-max": "qwen3.7-plus",
}
_FIELDS = [name.upper() for name in Settings.model_fields]
_IGNORED = "DISPATCHER_CONTEXT_CHAT"  # a setting of 0.1 that nothing needs now


def check_settings(settings: Settings) -> list[Check]:
    found = [*_misspelt(), *_retired(settings), *_exposed()]
    origin = ENV_FILE.absolute() if ENV_FILE.is_file() else "the environment"
    return found or [Check("settings", "ok", f"Read from {origin}.")]


def check_name(settings: Settings) -> Check:
    if settings.bot_name:
        return Check("bot", "ok", f"Wakes on @{settings.bot_name}.")
    return Check("bot", "warn", "WO_BOT_NAME is not set, so `run` cannot answer.", "Run `wechat-oracle setup`.")


def _misspelt() -> Iterator[Check]:
    for name in sorted({name.upper() for name in [*names_in_file(), *os.environ]}):
        field = name.removeprefix("WO_")
        if name != field and field not in (*_FIELDS, _IGNORED):
            close = get_close_matches(field, _FIELDS, 1)
            fix = f"Did you mean WO_{close[0]}?" if close else "Remove it; docs/settings.md lists the names."
            yield Check("settings", "warn", f"{name} is not a setting, so it does nothing.", fix)


def _retired(settings: Settings) -> Iterator[Check]:
    for name, model in {"WO_LLM_MODEL": settings.llm_model, "WO_VISION_MODEL": settings.vision_model}.items():
        if successor := SUCCESSORS.get(model.removesuffix("-latest")):
            yield Check("settings", "warn", f"The model {model} has been retired.", f"Set {name}={successor}.")


def _exposed() -> Iterator[Check]:
    if os.name == "posix" and ENV_FILE.is_file() and ENV_FILE.stat().st_mode & 0o044:
        yield Check("settings", "warn", "Other users of this machine can read .env.", "Run `chmod 600 .env`.")
