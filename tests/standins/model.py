"""A scripted stand-in for DeepSeek's chat endpoint, which refuses what the real one refuses."""

import base64
import io
import itertools
import json
import re
import threading
import time
from bisect import bisect_left
from collections import deque, namedtuple
from dataclasses import dataclass

from PIL import Image

from .server import Server

Reply = namedtuple("Reply", "reason text functions")
Failure = namedtuple("Failure", "status message")
Stall = namedtuple("Stall", "seconds")
Raw = namedtuple("Raw", "body")
Held = namedtuple("Held", "event step")


def call(name, /, **arguments):
    return broken_call(name, json.dumps(arguments, ensure_ascii=False))


def broken_call(name, raw_arguments):
    return Reply("tool_calls", None, [{"name": name, "arguments": raw_arguments}])


def calls(*steps):
    return Reply("tool_calls", None, [function for step in steps for function in step.functions])


def finish(reason, text=""):
    return Reply(reason, text, [])


def error(status, message=""):
    return Failure(status, message)


def raw(body):
    """A 200 with this JSON in it, for what other hosts send."""
    return Raw(body)


def stall(seconds):
    """A request left in the queue: 200, blank lines that defeat read timeouts, and no answer."""
    return Stall(seconds)


def held(event, step):
    return Held(event, step)


@dataclass
class Request:
    body: dict

    @property
    def messages(self):
        return self.body.get("messages", [])

    @property
    def text(self):
        return "\n".join(map(text_of, self.messages))

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools") or []]

    @property
    def tool_results(self):
        return [text_of(message) for message in self.messages if message["role"] == "tool"]

    @property
    def pictures(self):
        parts = [
            part for message in self.messages if isinstance(message.get("content"), list) for part in message["content"]
        ]
        urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
        return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]

    @property
    def thinking(self):
        return self.body.get("thinking") != {"type": "disabled"} and self.body.get("enable_thinking") is not False


class Model(Server):
    def __init__(self):
        super().__init__()
        self.key = "sk-model-test-7f3a"
        self.default = None
        self.banned = set()
        self.requests = []
        self.refusals = []
        self._steps = deque()
        self._prompts = []
        self._ids = itertools.count(1)
        self._thoughts = itertools.cycle(["Let me think.", ""])  # an empty one must be sent back too
        self._lock = threading.Lock()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    def script(self, *steps):
        self._steps.extend(steps)

    def answer(self, exchange):
        route = exchange.command, exchange.path.removeprefix("/v1")
        request = Request(json.loads(exchange.body or "{}"))
        if is_chat := route == ("POST", "/chat/completions"):
            self.requests.append(request)
        if exchange.bearer != self.key:
            send_error(exchange, 401, f"Authentication Fails, Your api key: ****{exchange.bearer[-4:]} is invalid")
        elif is_chat:
            self._act(exchange, request, self._next_step(request))
        elif route == ("GET", "/models"):
            models = [{"id": f"deepseek-{name}", "object": "model"} for name in ("flash", "v4-pro")]
            exchange.send_json(200, {"object": "list", "data": models})
        else:
            send_error(exchange, 404, "Not Found")

    def _next_step(self, request):
        if problem := next(problems(request), None):
            return self._refuse(problem)
        if any(phrase in request.text for phrase in self.banned):
            return error(400, "Content Exists Risk")
        with self._lock:
            step = self._steps.popleft() if self._steps else self.default
        return self._refuse("nothing scripted") if step is None else step

    def _refuse(self, problem):
        self.refusals.append(problem)
        return error(400, problem)

    def _act(self, exchange, request, step):
        match step:
            case str():
                self._act(exchange, request, finish("stop", step))
            case Reply():
                exchange.send_json(200, self._completion(request, step))
            case Failure(status, message):
                send_error(exchange, status, message)
            case Raw(body):
                exchange.send_json(200, body)
            case Stall(seconds):
                exchange.stream(self._blank_lines(seconds), "application/json")
            case Held(event, later_step):
                stopped = self.stopped
                while not event.wait(0.02) and not stopped.is_set():
                    pass
                self._act(exchange, request, later_step)
            case _:
                self._act(exchange, request, step(request))

    def _blank_lines(self, seconds):
        deadline = time.monotonic() + seconds
        yield "\n"
        while time.monotonic() < deadline and not self.stopped.wait(0.02):
            yield "\n"

    def _completion(self, request, reply):
        message = {"role": "assistant", "content": reply.text}
        if request.thinking:
            message["reasoning_content"] = next(self._thoughts)
        if reply.functions:
            message["tool_calls"] = [
                {"id": f"call_{next(self._ids)}", "type": "function", "function": function}
                for function in reply.functions
            ]
        return {
            "id": f"completion_{next(self._ids)}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": request.body.get("model"),
            "choices": [{"index": 0, "message": message, "finish_reason": reply.reason}],
            "usage": self._usage(request, reply, len(message.get("reasoning_content", ""))),
        }

    def _usage(self, request, reply, reasoning):
        """Characters stand in for tokens. Tools come first, so changing them loses the whole cache."""
        prompt = (json.dumps(request.body["tools"], ensure_ascii=False) if request.tools else "") + request.text
        with self._lock:
            cached = max((shared_length(prompt, earlier) for earlier in self._prompts), default=0)
            self._prompts.append(prompt)
        completion = reasoning + len(reply.text or "") + sum(len(each["arguments"]) for each in reply.functions)
        return {
            "prompt_tokens": len(prompt),
            "prompt_cache_hit_tokens": cached,
            "prompt_cache_miss_tokens": len(prompt) - cached,
            "prompt_tokens_details": {"cached_tokens": cached},
            "completion_tokens": completion,
            **({"completion_tokens_details": {"reasoning_tokens": reasoning}} if request.thinking else {}),
            "total_tokens": len(prompt) + completion,
        }


def problems(request):
    """Every reason the real endpoint would have to call this request malformed."""
    response_format = (request.body.get("response_format") or {}).get("type")
    if response_format == "json_schema":
        yield "The response_format json_schema is unavailable"
    if response_format == "json_object" and "json" not in request.text.lower():
        yield "The prompt must contain the word 'json' to use the response_format json_object"
    if request.thinking and request.body.get("tool_choice") not in (None, "auto", "none"):
        yield "Thinking mode does not support this tool_choice"
    if len(request.tools) > 128:
        yield "At most 128 tools are supported"
    for name in request.tools:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
            yield f"Invalid function name {name!r}"
    for message in request.messages:
        if message["role"] == "assistant" and message.get("content") is None:
            yield "An assistant message's content must not be null"
        needs_reasoning = message["role"] == "assistant" and request.thinking and request.tools
        if needs_reasoning and message.get("reasoning_content") is None:
            yield "The reasoning_content must be passed back in thinking mode"
    for picture in request.pictures:  # the stricter of DashScope's and DeepSeek's limits
        shortest, longest = sorted(picture.size)
        if picture.format not in ("JPEG", "PNG", "WEBP") or shortest <= 10 or longest > min(8192, 200 * shortest):
            yield f"Unsupported image: {picture.format} of {picture.size}"
    yield from unpaired_calls(request.messages)


def unpaired_calls(messages):
    waiting = set()
    for message in [*messages, {"role": "end"}]:
        if message["role"] != "tool":
            if waiting:
                yield f"No tool message answers the calls {sorted(waiting)}"
            waiting = {tool_call["id"] for tool_call in message.get("tool_calls") or []}
        elif message.get("tool_call_id") in waiting:
            waiting.remove(message["tool_call_id"])
        else:
            yield "A tool message must answer a preceding tool call"


def shared_length(first, second):
    shortest = min(len(first), len(second))
    return bisect_left(range(shortest), True, key=lambda i: first[: i + 1] != second[: i + 1])


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)


def send_error(exchange, status, message):
    kind = "authentication_error" if status == 401 else "invalid_request_error"
    details = {"message": message, "type": kind, "param": None, "code": "invalid_request_error"}
    exchange.send_json(status, {"error": details})
