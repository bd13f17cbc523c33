"""Typed functions as tools: the signature gives the schema and the checks, and the docstring the description."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from functools import cache, partial
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from wechat_oracle.chat.wording import one_line
from wechat_oracle.errors import RequestError
from wechat_oracle.llm.completion import Function, Json


class Toolset:
    def __init__(self, *methods: Callable[..., str | Awaitable[str]]) -> None:
        self._methods: dict[str, Any] = {method.__name__: method for method in methods}
        self.schemas = [_schema(method.__func__) for method in self._methods.values()]

    async def call(self, request: Function) -> str:
        """The tool's result, or a hint that lets the model try again."""
        if (method := self._methods.get(request.name)) is None:
            return f"tool_error: 没有这个工具。可用的有：{', '.join(self._methods)}"
        if (given := request.parsed()) is None:
            return "tool_error: 参数必须是一个完整的 JSON 对象"
        try:
            # Models write null for what they mean to leave out.
            wanted = {name: value for name, value in given.items() if value is not None}
            arguments = dict(_arguments(method.__func__).model_validate(wanted))
            run = partial(method, **arguments)
            result: str = await (run() if inspect.iscoroutinefunction(run) else asyncio.to_thread(run))
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))} {fault['msg']}" for fault in error.errors())
            return f"tool_error: 参数有误：{faults[:200]}"
        except RequestError as error:
            return f"tool_error: {error.chinese}"
        # Or a search for `keyword` would pass the newest messages off as its matches.
        invented = one_line(", ".join(name for name in wanted if name not in arguments))[:80]
        return f"（没有这些参数，已忽略：{invented}）\n{result}" if invented else result


class _Brief(GenerateJsonSchema):
    """Every character of a schema is paid for in every call."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Json:
        return {key: value for key, value in super().default_schema(schema).items() if value not in (None, "")}


@cache
def _arguments(function: Callable[..., object]) -> type[BaseModel]:
    _, *parameters = inspect.signature(function).parameters.values()
    fields: Json = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters}
    return create_model(function.__name__, __config__=ConfigDict(coerce_numbers_to_str=True), **fields)


@cache
def _schema(function: Callable[..., object]) -> Json:
    parameters = _arguments(function).model_json_schema(schema_generator=_Brief)
    del parameters["title"]
    described = {"name": function.__name__, "description": inspect.getdoc(function), "parameters": parameters}
    return {"type": "function", "function": described}
