"""Typed functions as tools: the signature gives the schema and the checks, and the docstring the description."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Container, Iterable
from functools import cache, partial
from types import MethodType
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from wechat_oracle.chat.wording import one_line
from wechat_oracle.errors import RequestError
from wechat_oracle.llm.completion import Function, Json

ERROR = "tool_error:"  # begins the result of a call that did not work
SILENCE = "stay_silent"  # a call of this tool ends the job

ToolFunction = Callable[..., str | Awaitable[str]]


class ToolError(Exception):
    """A hint for the model."""


def writes[Marked: ToolFunction](function: Marked) -> Marked:
    """Marks a tool that is not read-only."""
    function.__dict__["writes"] = True
    return function


def goes_online[Marked: ToolFunction](function: Marked) -> Marked:
    """Marks a tool that reaches beyond the archive and the owner's models."""
    function.__dict__["goes_online"] = True
    return function


class Declared(NamedTuple):
    """What a function says of itself as a tool. Its first parameter is bound in code, out of the model's reach."""

    name: str
    description: str
    parameters: list[inspect.Parameter]
    read_only: bool
    goes_online: bool


@cache
def declared(function: ToolFunction) -> Declared:
    _, *parameters = inspect.signature(function, eval_str=True).parameters.values()
    read_only, online = not hasattr(function, "writes"), hasattr(function, "goes_online")
    return Declared(function.__name__, inspect.getdoc(function) or "", parameters, read_only, online)


class Toolset:
    def __init__(self, *methods: ToolFunction) -> None:
        """Takes bound methods."""
        self._methods: dict[str, Any] = {method.__name__: method for method in methods}
        self.names = list(self._methods)
        self.schemas = [schema(method.__func__) for method in self._methods.values()]

    @classmethod
    def of(cls, subject: object, functions: Iterable[ToolFunction]) -> Self:
        """Functions, with their first parameter bound to the subject."""
        return cls(*(MethodType(function, subject) for function in functions))

    def __add__(self, other: Toolset) -> Toolset:
        return Toolset(*self._methods.values(), *other._methods.values())

    def only(self, names: Container[str]) -> Toolset:
        return Toolset(*(method for name, method in self._methods.items() if name in names))

    async def call(self, request: Function) -> str:
        """The tool's result, or a hint that lets the model try again."""
        if (method := self._methods.get(request.name)) is None:
            return f"{ERROR} 没有这个工具。可用的有：{', '.join(self.names)}"
        if (given := request.parsed()) is None:
            return f"{ERROR} 参数必须是一个完整的 JSON 对象"
        try:
            # Models write null for what they mean to leave out.
            wanted = {name: value for name, value in given.items() if value is not None}
            arguments = dict(_arguments(method.__func__).model_validate(wanted))
            run = partial(method, **arguments)
            result: str = await (run() if inspect.iscoroutinefunction(run) else asyncio.to_thread(run))
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))} {fault['msg']}" for fault in error.errors())
            return f"{ERROR} 参数有误：{faults[:200]}"
        except RequestError as error:
            return f"{ERROR} {error.chinese}"
        except ToolError as error:
            return f"{ERROR} {error}"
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
        return {key: value for key, value in super().default_schema(schema).items() if value}


@cache
def _arguments(function: ToolFunction) -> type[BaseModel]:
    parameters = declared(function).parameters
    fields: Json = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters}
    return create_model(function.__name__, __config__=ConfigDict(coerce_numbers_to_str=True), **fields)


@cache
def schema(function: ToolFunction) -> Json:
    tool, parameters = declared(function), _arguments(function).model_json_schema(schema_generator=_Brief)
    del parameters["title"]
    return {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": parameters},
    }
