"""Typed functions as tools: the signature gives the schema and the checks, and the docstring the description."""

import inspect
import json
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from wechat_oracle.errors import RequestError
from wechat_oracle.llm.completion import Function, Json


class Toolset:
    def __init__(self, *methods: Callable[..., str]) -> None:
        self._methods = {method.__name__: method for method in methods}
        self.schemas = [_schema(_function(method)) for method in methods]

    def call(self, request: Function) -> str:
        """The tool's result, or a hint that lets the model try again."""
        if (method := self._methods.get(request.name)) is None:
            return f"tool_error: 没有这个工具。可用的有：{', '.join(self._methods)}"
        given = request.arguments if isinstance(request.arguments, str) else json.dumps(request.arguments or {})
        try:
            return method(**dict(_arguments(_function(method)).model_validate_json(given or "{}")))
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))} {fault['msg']}" for fault in error.errors())
            return f"tool_error: 参数有误：{faults[:500]}"
        except RequestError as error:
            return f"tool_error: {error.chinese}"


class _Brief(GenerateJsonSchema):
    """Every character of a schema is paid for in every call."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Json:
        return {key: value for key, value in super().default_schema(schema).items() if value not in (None, "")}


def _function(method: Any) -> Callable[..., str]:
    function: Callable[..., str] = method.__func__
    return function


@cache
def _arguments(function: Callable[..., str]) -> type[BaseModel]:
    _, *parameters = inspect.signature(function).parameters.values()
    fields: Json = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters}
    return create_model(function.__name__, **fields)


@cache
def _schema(function: Callable[..., str]) -> Json:
    parameters = _arguments(function).model_json_schema(schema_generator=_Brief)
    del parameters["title"]
    described = {"name": function.__name__, "description": inspect.getdoc(function), "parameters": parameters}
    return {"type": "function", "function": described}
