"""What differs between vendors. Some refuse a field that they do not know, so an unknown one is sent none."""

import re
from typing import NamedTuple

from wechat_oracle.llm.completion import Json


class Profile(NamedTuple):
    no_thinking: Json  # the fields that turn thinking off
    sees: bool = True  # False: it answers a question about a picture without having been shown the picture


_DEEPSEEK: Json = {"thinking": {"type": "disabled"}}
_QWEN: Json = {"enable_thinking": False}

# Patterns for "URL MODEL". The first to match wins, and who serves a model counts for more than who made it.
_PROFILES = {
    r"^\S*:11434\b": Profile({"reasoning_effort": "none"}),  # Ollama
    r"^\S*\.aliyuncs\.com\b": Profile(_QWEN),
    r" deepseek-v4-pro": Profile(_DEEPSEEK, sees=False),
    r" deepseek|^\S*\.deepseek\.com\b": Profile(_DEEPSEEK),
    r" qwen": Profile(_QWEN),
}


def profile_of(url: str, model: str) -> Profile:
    named = f"{url} {model}".lower()
    return next((profile for pattern, profile in _PROFILES.items() if re.search(pattern, named)), Profile({}))
