"""A chat endpoint's reply."""

import re
from typing import Any

from msgspec import Struct

from wechat_oracle.archive.usage import Tokens

Json = dict[str, Any]

# Some hosts let reasoning or raw tool markup into the content.
_INSIDES = re.compile(r"\A.*</think>|<think>.*|<[｜|]+(?:DSML|tool).*|<tool_call>.*", re.DOTALL)


class Function(Struct):
    name: str
    arguments: str | Json | None = None


class ToolCall(Struct):
    function: Function
    id: str = ""
    type: str = "function"


class Said(Struct):
    content: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[ToolCall] | None = None

    @property
    def text(self) -> str:
        return _INSIDES.sub("", self.content or "").strip()


class Choice(Struct):
    message: Said
    finish_reason: str | None = None


class _PromptDetails(Struct):
    cached_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    prompt_cache_hit_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None


class Completion(Struct):
    choices: list[Choice]
    usage: _Usage | None = None

    @property
    def tokens(self) -> Tokens | None:
        if not (usage := self.usage) or not usage.prompt_tokens:
            return None
        cached = usage.prompt_cache_hit_tokens or (usage.prompt_tokens_details or _PromptDetails()).cached_tokens
        return Tokens(usage.prompt_tokens, cached or 0, usage.completion_tokens)
