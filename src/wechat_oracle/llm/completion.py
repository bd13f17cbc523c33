"""A chat endpoint's reply."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from wechat_oracle.archive.usage import Tokens

Json = dict[str, Any]

# Some hosts let reasoning or raw tool markup into the content.
_INSIDES = re.compile(r"\A.*</think>|<think>.*|<[｜|]+(?:DSML|tool).*|<tool_call>.*", re.DOTALL)
_UNFINISHED = re.compile(r"(?:[\[【][#\d, ]*|[“「][^“”「」]*)\Z")  # half a citation or quotation cannot be checked


class Function(Struct):
    name: str = ""
    arguments: Any = None  # meant to be JSON text, but some hosts send the object itself

    def parsed(self) -> Json | None:
        """The arguments, or None if they are not a JSON object."""
        given = self.arguments or {}
        try:
            given = msgspec.json.decode(given) if isinstance(given, str) else given
        except ValueError, RecursionError:
            return None
        return given if isinstance(given, dict) else None

    def as_text(self) -> str:
        """The arguments as sound JSON."""
        return msgspec.json.encode(self.parsed() or {}).decode()


class ToolCall(Struct):
    function: Function
    id: str | None = None


class Said(Struct):
    content: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[ToolCall] | None = None
    cut_short: bool = False  # it ran out of output tokens

    @property
    def text(self) -> str:
        text = _INSIDES.sub("", self.content or "").strip()
        return _UNFINISHED.sub("", text) + "…" if text and self.cut_short else text

    def as_json[Shape](self, shape: type[Shape]) -> Shape | None:
        """The JSON object in the text, with any fence or words around it left out, if it has this shape."""
        text = self.text
        try:
            return msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=shape, strict=False)
        except ValueError, RecursionError:
            return None


class Choice(Struct):
    message: Said
    finish_reason: str | None = None


class _PromptDetails(Struct):
    cached_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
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
        return Tokens(usage.prompt_tokens, min(cached or 0, usage.prompt_tokens), usage.completion_tokens or 0)
